"""Read what users pass: arrays, labels, frames and sparse matrices."""

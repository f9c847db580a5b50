"""The control of a figure that has several frames. theme/assets/sliders.ts works it."""

from html import escape

from theme.blocks import Slider

MOST_BYTES = 500_000


def control(slider: Slider, frames: list[str]) -> str:
    """The range input, and a template for each frame but the first shown, which is in the page."""
    if (size := sum(map(len, frames))) > MOST_BYTES:
        raise ValueError(
            f"The frames take {size:,} bytes, and the limit is {MOST_BYTES:,}. "
            "Draw fewer points, or give the slider fewer values."
        )
    names = [escape(value.strip("\"'")) for value in slider.values]
    templates = "".join(
        f'<template data-value="{name}">{"" if k == slider.start else frame}</template>'
        for k, (name, frame) in enumerate(zip(names, frames, strict=True))
    )
    return (
        f'<div class="slider" data-search-exclude><label><span>{escape(slider.label)}</span>'
        f'<input type="range" max="{len(frames) - 1}" value="{slider.start}" autocomplete="off" '
        f'disabled></label><span class="slider-value" aria-hidden="true" '
        f'style="min-width:{max(map(len, names))}ch">{names[slider.start]}</span>{templates}</div>'
    )

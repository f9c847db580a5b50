"""The course as a PDF and as notebooks, both made from the built pages."""

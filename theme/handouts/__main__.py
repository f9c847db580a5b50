"""Write the PDF and the notebooks to SITE/course: `python -m theme.handouts SITE`."""

import sys
from pathlib import Path

from theme.handouts import notebooks, pdf
from theme.handouts.pages import BIBLIOGRAPHY, chapters

site = Path(sys.argv[1])
folder = site / "course"
folder.mkdir(exist_ok=True)
notebooks.write(site, chapters(), folder)
pdf.write(site, [*chapters(), BIBLIOGRAPHY], folder / "bayesdoc-course.pdf")

"""Start Chromium. Run as a program, this fails unless it starts."""

import os
import shutil

from playwright.sync_api import Browser, Playwright, sync_playwright

UNUSED = [
    # Parts of the window that are web pages themselves, and cost a second for each new context.
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "WebUIOmniboxFullPopup", "WebUIReloadButton"),
    *("InitialWebUI", "SpareRendererForSitePerProcess"),
    # This list takes the place of Playwright's own, so it repeats what matters there.
    *("AvoidUnnecessaryBeforeUnloadCheckSync", "DestroyProfileOnBrowserClose", "HttpsUpgrades"),
    *("MediaRouter", "OptimizationHints", "PaintHolding", "RenderDocument", "Translate"),
]


def launch(playwright: Playwright, *flags: str) -> Browser:
    """Start the browser that CHROMIUM names, or the one on PATH, or Playwright's own."""
    path = os.environ.get("CHROMIUM") or shutil.which("chromium")
    return playwright.chromium.launch(
        executable_path=path or shutil.which("chromium-browser"),
        args=["--disable-gpu", "--disable-quic", f"--disable-features={','.join(UNUSED)}", *flags],
    )


if __name__ == "__main__":
    with sync_playwright() as playwright:
        launch(playwright).close()

"""The playground's main path in Firefox and WebKit: `make test-firefox` and `make test-webkit`.

Playwright needs its own builds of them, so Selenium drives the ones that readers have.
"""

import base64
import json
import os
import shutil
import zlib

import pytest
from selenium.common import StaleElementReferenceException
from selenium.webdriver import (
    ActionChains,
    Firefox,
    FirefoxOptions,
    FirefoxService,
    Keys,
    WebKitGTK,
    WebKitGTKOptions,
    WebKitGTKService,
)
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

import bayesdoc as bd

# Selenium's own WebKitGTK class makes the call that it warns of.
pytestmark = pytest.mark.filterwarnings("ignore:setting remote_server_addr:DeprecationWarning")


def program(variable, *names):
    path = next(filter(None, map(shutil.which, [os.environ.get(variable, ""), *names])), None)
    assert path, f"This test needs {names[0]}. Put it on PATH, or set {variable} to its path."
    return path


def firefox(downloads):
    options = FirefoxOptions()
    options.binary_location = program("FIREFOX", "firefox", "firefox-esr")
    options.add_argument("--headless")
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(downloads))
    options.set_preference("browser.download.alwaysOpenPanel", False)
    return Firefox(options, FirefoxService(program("GECKODRIVER", "geckodriver")))


def webkit(downloads):
    # GTK programs save to the folder that this file names.
    (downloads / "user-dirs.dirs").write_text(f'XDG_DOWNLOAD_DIR="{downloads}"\n')
    environment = os.environ | {"XDG_CONFIG_HOME": str(downloads)}
    service = WebKitGTKService(program("WEBKITDRIVER", "WebKitWebDriver"), env=environment)
    return WebKitGTK(WebKitGTKOptions(), service)


@pytest.fixture(params=[firefox, webkit])
def driver(request, tmp_path):
    with request.param(tmp_path) as driver:
        driver.set_window_size(1366, 1000)
        yield driver


def until(driver, condition):
    wait = WebDriverWait(driver, 120, 0.1, [StaleElementReferenceException])
    return wait.until(lambda _: condition())


def find(driver, selector, by=By.CSS_SELECTOR):
    return until(driver, lambda: driver.find_element(by, selector))


def press(driver, text):
    find(driver, f"//button[normalize-space()='{text}']", By.XPATH).click()


def settle(driver):
    find(driver, "[aria-busy=false][data-live]")


def box(driver, name):
    return find(driver, f"input[type=number][aria-label='{name}']")


def shown(driver, name):
    settle(driver)
    return float(find(driver, f"data#{name}").get_attribute("value"))


def linked_priors(driver):
    """The priors in the address, which follows the scene after a pause."""
    if data := driver.current_url.partition("#scene=")[2]:
        scene = json.loads(zlib.decompress(base64.urlsafe_b64decode(f"{data}==")))
        return [each["prior"] for each in scene["problem"]["classes"]]


def test_a_scene_is_dragged_exported_shared_and_run_as_code(driver, site, tmp_path):
    driver.get(f"{site}playground/index.html#preset=fish")
    settle(driver)
    peak = find(driver, "[aria-label='salmon peak'] .reach")
    ActionChains(driver).drag_and_drop_by_offset(peak, 40, 0).perform()
    box(driver, "salmon prior").send_keys(Keys.CONTROL, "a")
    ActionChains(driver).send_keys("0.25", Keys.TAB).perform()
    mean = float(box(driver, "salmon mean").get_property("value"))
    assert mean > 4.2
    densities = {"salmon": bd.Gaussian(mean, 1), "sea bass": bd.Gaussian(10, 1)}
    native = bd.bayes_error(bd.BayesClassifier(densities, priors=[0.25, 0.75])).value
    risk = pytest.approx(native, rel=1e-9)
    assert shown(driver, "bayes-risk") == risk

    find(driver, "#curves summary").click()
    press(driver, "Save as PNG")
    until(driver, lambda: any(b"IEND" in path.read_bytes() for path in tmp_path.glob("*.png")))

    until(driver, lambda: linked_priors(driver) == [0.25, 0.75])
    link = driver.current_url
    driver.switch_to.new_window("window")
    driver.set_window_size(1366, 1000)
    driver.get(link)
    assert shown(driver, "bayes-risk") == risk

    press(driver, "Python")
    until(driver, lambda: "priors=[0.25, 0.75]" in find(driver, ".cm-content").text)
    press(driver, "Run")
    find(driver, "#result .curve")
    assert float(find(driver, ".output").text.split()[-1]) == risk


def test_a_file_is_fitted_and_its_regions_are_drawn(driver, site, tmp_path):
    rows = [f"{i % 7 + 20 * (i % 2)},{i % 5},{'ab'[i % 2]}" for i in range(60)]
    (tmp_path / "catch.csv").write_text("\n".join(["length,depth,fish", *rows]))
    driver.get(f"{site}playground/index.html#preset=iris")
    assert shown(driver, "mean-cost") > 0
    find(driver, "#data-file").send_keys(str(tmp_path / "catch.csv"))
    until(driver, lambda: "60 rows, 3 columns" in find(driver, ".review").text)
    press(driver, "Fit")
    assert shown(driver, "mean-cost") == 0
    find(driver, "//label[normalize-space()='Regions']", By.XPATH).click()
    assert find(driver, ".plot path.region").size["width"] > 50

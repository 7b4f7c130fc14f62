"""The pages of `compare` and `describe` in real Chromium, with many classes and odd names."""

from dataclasses import replace

import numpy as np
import pytest

import paravox
from tests.report.evaluations import HOSTILE, evaluation

PHONE_PX = 375


def description(voices):
    corpus = paravox.load_corpus(voices, "style")
    names = np.resize([*HOSTILE, *(f"class {n}" for n in range(8))], len(corpus))
    clips = (replace(one, label=str(name)) for one, name in zip(corpus.clips, names, strict=True))
    return paravox.describe(corpus.with_clips(clips), measures="f0_*")


def comparison(voices):
    results = (paravox.Result(evaluation(label=name, protocol=name)) for name in HOSTILE)
    return paravox.compare(dict(zip(HOSTILE, results, strict=True)))


@pytest.mark.parametrize("make", [description, comparison])
def test_names_stay_text_and_the_page_fits_a_phone(make, voices, browser, tmp_path):
    page = browser.new_page(bypass_csp=True, viewport={"width": PHONE_PX, "height": 800})

    page.goto(make(voices).save(tmp_path).as_uri())

    assert page.locator("script, img, #ran").count() == 0
    assert set(HOSTILE[:6]) <= {one.strip() for one in page.locator("th").all_text_contents()}
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE_PX
    assert not {"nan", "NaN", "None", "inf"} & set(page.inner_text("body").split())

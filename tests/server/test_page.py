"""The page in real Chromium, whose microphone plays a synthetic call."""

import pandas as pd
import pytest

import paravox
from tests.chromium import launched
from tests.server.serving import CALL, MODEL, TOKEN, encoded

PHONE = {"width": 360, "height": 700}
HOSTILE = "=1+1<img src=x onerror=alert(1)>.wav"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    (call := tmp_path_factory.mktemp("microphone") / "call.wav").write_bytes(encoded(CALL))
    fake = "--use-fake-device-for-media-stream", f"--use-file-for-fake-audio-capture={call}"
    with launched(*fake, "--deny-permission-prompts") as browser:
        yield browser


@pytest.fixture
def page(browser, service, strict):
    page, faults = browser.new_page(viewport=PHONE), []
    own = service.url, strict.url, "blob:"
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
    # Intercepting starts some time after the first listener, and a key press can come sooner.
    page.on("filechooser", lambda chooser: None)
    page.goto(service.url)
    page.get_by_text("Choose a file").wait_for()
    yield page
    page.close()
    assert not faults


def file(name, content):
    return {"name": name, "mimeType": "audio/wav", "buffer": content}


def test_a_file_is_chosen_heard_and_downloaded_by_keyboard_on_a_phone(page):
    expected = paravox.load_model(MODEL).predict(encoded(CALL), split=True)
    page.keyboard.press("Tab")
    with page.expect_file_chooser() as chooser:
        page.keyboard.press("Enter")
    chooser.value.set_files(file(HOSTILE, encoded(CALL)))
    page.get_by_text("2 results").wait_for()

    assert page.locator("#marks div").all_inner_texts() == [*expected.prediction]
    wave, mark = (page.locator(one).first.bounding_box() for one in ("#wave", "#marks div"))
    assert 7 * (mark["x"] - wave["x"]) / wave["width"] == pytest.approx(expected.start[0], abs=0.05)
    assert page.locator("#name").inner_text() == HOSTILE
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]

    for _ in range(3):
        page.keyboard.press("Tab")
    with page.expect_download() as download:
        page.keyboard.press("Enter")
    table = pd.read_csv(download.value.path(), keep_default_na=False)
    pd.testing.assert_frame_equal(table, expected.assign(file=f"'{HOSTILE}"))

    page.evaluate("""() => {
      const start = AudioBufferSourceNode.prototype.start;
      AudioBufferSourceNode.prototype.start = function () {
        window.played = [...this.buffer.getChannelData(0)];
        start.call(this);
      };
    }""")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    first, last = (round(16000 * time) for time in (expected.start[0], expected.end[0]))
    assert page.evaluate("window.played") == pytest.approx(CALL[first:last].tolist(), abs=1e-4)


def test_a_dropped_file_that_is_no_audio_is_explained(page):
    page.evaluate("""() => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File(["some notes"], "notes.txt"));
      document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
    }""")

    page.get_by_role("alert").get_by_text("notes.txt: it is not audio").wait_for()
    assert page.get_by_text("Choose a file").is_enabled()


def test_the_microphone_gives_results_while_it_listens(page):
    page.context.grant_permissions(["microphone"])
    page.select_option("#rows", "window=3")
    page.get_by_text("Use the microphone").click()
    page.locator("#table tr").first.wait_for()
    page.get_by_text("Stop listening").click()
    page.get_by_text("Choose one to hear it").wait_for()

    assert page.locator("#table b").first.inner_text() in paravox.load_model(MODEL).classes
    assert not page.get_by_role("alert").inner_text()


def test_a_refused_microphone_is_explained(page):
    page.get_by_text("Use the microphone").click()

    page.get_by_role("alert").get_by_text("The microphone was refused").wait_for()
    assert page.get_by_text("Choose a file").is_enabled()


def test_the_page_asks_for_the_token(page, strict):
    page.goto(strict.url)
    for token, outcome in ("another", "That is not the token"), (TOKEN, "Choose a file"):
        page.get_by_label("This service needs its token").fill(token)
        page.keyboard.press("Enter")
        page.get_by_text(outcome).wait_for()
    page.set_input_files("#file", file("call.wav", encoded(CALL)))

    page.get_by_text("2 results").wait_for()
    assert not page.locator("#unlock").is_visible()


def test_the_interface_is_described_on_a_page(page):
    page.get_by_text("For programs").click()
    page.get_by_text("WebSocket /stream").wait_for()

    assert {"threshold", "413", "sampling_rate"} < {*page.locator("dt").all_inner_texts()}

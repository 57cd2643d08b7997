"""Records the README's animation from the running dashboard: `python -m tests.browser.animation`."""

import io

from PIL import Image

from tests.browser.driver import (
    NAVIGATE_SCRIPT,
    ROOT,
    launch_chromium,
    serve_app,
    to_screen_position,
    wait_until_idle,
)

SIZE = (880, 495)


def record_frames(page, url):
    frames = []

    def capture_frame(milliseconds=90):
        wait_until_idle(page, 30)
        frames.append(
            (
                Image.open(io.BytesIO(page.screenshot())).convert("RGB").resize(SIZE, Image.LANCZOS),
                milliseconds,
            )
        )

    def step_slider(path, title, presses):
        page.evaluate(NAVIGATE_SCRIPT, path)
        capture_frame(700)
        for _ in range(presses):
            for _ in range(2):
                page.get_by_role("slider", name=title).press("ArrowRight")
            capture_frame()
        capture_frame(1200)

    page.goto(f"{url}/basics?present=true&line=4.4,5.4,5.2,0.6")
    page.wait_for_selector(".handles .end")
    page.mouse.move(700, 20)
    capture_frame(800)
    for start, end in ((5.2, 0.6), (6.3, 0.6)), ((4.4, 5.4), (3.5, 5.4)):
        page.mouse.move(*to_screen_position(page, *start, "scene"))
        page.mouse.down()
        for step in range(1, 7):
            page.mouse.move(
                *to_screen_position(page, start[0] + (end[0] - start[0]) * step / 6, start[1], "scene")
            )
            capture_frame()
        page.mouse.up()
    page.get_by_role("button", name="Snap to the best").click()
    capture_frame(1500)
    step_slider("/basics?present=true&basics_tab=lift&lift=0", "Lift", 20)
    step_slider("/?present=true&C=10&sigma=0.1", "Width σ", 7)
    return frames


if __name__ == "__main__":
    with serve_app() as server, launch_chromium() as browser:
        images, durations = zip(
            *record_frames(browser.new_page(viewport={"width": 1366, "height": 768}), server.url), strict=True
        )
    first, *others = (
        frame.quantize(64, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE) for frame in images
    )
    first.save(
        ROOT / "docs" / "fosmo.gif",
        save_all=True,
        append_images=others,
        duration=durations,
        loop=0,
        optimize=True,
    )

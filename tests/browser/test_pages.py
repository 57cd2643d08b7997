import ast

import pandas as pd
import pytest
from playwright.sync_api import expect

from fosmo.scenes.choices import PAGES
from tests.browser.driver import GO, ROOT, chart, download, outlines, position, serve, settle, stats
from tests.browser.walker import SMALL


def test_a_link_works_as_a_servers_first_visit(visit):
    with serve() as fresh:
        page = visit("/steps?data=xor&rows=40&seed=7&C=nonsense&rate=inf", fresh.url)
        expect(page.get_by_role("heading", level=1)).to_have_text(PAGES["steps"].question)
        expect(page.get_by_role("spinbutton", name="Seed")).to_have_value("7")
        expect(page.get_by_role("slider", name="Penalty C")).to_have_attribute("aria-valuetext", "1")


@pytest.mark.parametrize("name", PAGES)
def test_every_page_starts_as_that_one_does(name):
    body = ast.parse((ROOT / "pages" / f"{name}.py").read_text("utf-8")).body
    first = next(line for line in body if any(isinstance(part, ast.Call) for part in ast.walk(line)))
    assert ast.unparse(first) == "enter()"


def test_every_page_fits_a_phone(visit):
    page = visit(f"/?data=xor&{SMALL}", width=390, height=844)
    for name in PAGES:
        page.evaluate(GO, f"/{name.removeprefix('explore')}?data=xor&{SMALL}")
        settle(page, 200)
        main = page.get_by_test_id("stMain")
        expect(main.locator(".chart .main-svg").first).to_be_visible()
        assert main.evaluate("main => main.scrollWidth <= main.clientWidth"), name
        plot = main.locator(".js-plotly-plot").first
        area, toolbar = (plot.locator(part).first.bounding_box() for part in (".nsewdrag", ".modebar"))
        assert area["x"] + area["width"] <= toolbar["x"], name


def test_steps_play_scrub_and_can_be_followed_by_hand(visit):
    page = visit("/steps?data=three")
    steps = chart(page, "steps")
    expect(page.get_by_role("slider", name="Frame")).to_have_attribute("max", "2")
    settle(page)
    expect(steps).to_contain_text("η = K₁₁ + K₂₂ − 2K₁₂ = 4 + 0 − 2 × 0 = 4")
    expect(steps.locator(".fraction span")).to_have_text(["y₂(E₁ − E₂)", "η", "(−1) × ((−1) − 1)", "4"])
    first = outlines(page, "steps")
    page.get_by_role("button", name="Play").click()
    expect(steps).to_contain_text("Step 2 of 2: converged")
    settle(page, 100)
    assert (
        steps.locator("tr td:nth-child(3)").all_inner_texts() == ["α", "1", "0.5", "0.5"]
        and outlines(page, "steps") != first
    )
    expect(steps).to_contain_text("over the 3 free points (0 < α < C) = −1")
    labels = [text.bounding_box() for text in steps.locator(".subplot.xy .textpoint text").all()]
    title = steps.get_by_text("The boundary, and the pair").bounding_box()
    assert len(labels) == 2 and min(label["y"] for label in labels) > title["y"] + title["height"]
    page.get_by_role("button", name="Step back").click()
    settle(page, 100)
    assert outlines(page, "steps") == first
    page.get_by_role("slider", name="Frame").fill("0")
    expect(steps).to_contain_text("Every α is 0")


def test_a_sweep_can_be_stopped_resumed_and_cancelled_by_a_control(visit):
    page = visit("/order?data=sonar&repeats=10")
    page.locator(".st-key-progress").get_by_role("button", name="Stop").click()
    expect(page.get_by_text("Stopped. What had finished is shown.")).to_be_visible()
    settle(page)
    expect(chart(page, "sweep")).to_contain_text("the same for every μ")
    page.get_by_role("button", name="Resume").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    page.get_by_role("combobox", name="Data").fill("Three")
    page.get_by_role("option", name="Three points").click()
    expect(page.get_by_text("Cross-validation needs two classes")).to_be_visible()
    expect(page.get_by_role("progressbar")).to_have_count(0)


def test_a_sweep_gives_a_verdict_a_table_and_a_way_into_explore(visit):
    page = visit("/order?data=blobs&rows=40&from=0.5&to=1.5&by=0.5&repeats=1")
    expect(page.get_by_text("No order beats μ = 1 here")).to_be_visible()
    page.get_by_text("Table", exact=True).click()
    table = pd.read_csv(download(page, "Download CSV"))
    assert len(table) == 15
    page.get_by_text("Curves", exact=True).click()
    settle(page)
    page.mouse.click(*position(page, 1.5, table[table.mu == 1.5].test_accuracy.mean(), "sweep"), delay=150)
    expect(chart(page, "boundary")).to_be_visible()
    expect(page.get_by_role("slider", name="Order μ")).to_have_attribute("aria-valuetext", "1.5")


def test_the_rotation_plays_to_the_maximum_margin(visit):
    page = visit("/rotation")
    settle(page)
    page.get_by_role("slider", name="Frame").fill("40")
    expect(chart(page, "rotation")).to_contain_text("The ringed point is on the wrong side")
    assert stats(page, "rotation")["Margin"].startswith("−")
    page.get_by_role("button", name="Play").click()
    expect(chart(page, "rotation").locator(".stats > div").first).to_contain_text("0.121635")
    page.get_by_text("Three perceptrons").click()
    expect(chart(page, "overlay").get_by_text("→ 0.121635")).to_have_count(3)


@pytest.mark.parametrize("way_on", ["Use the Gaussian kernel", "Leave out the"])
def test_inseparable_data_has_ways_on(visit, way_on):
    page = visit("/rotation?data=moons&rows=100&kernel=linear")
    expect(page.get_by_text("These classes are not separable")).to_be_visible()
    page.get_by_role("button", name=way_on).click()
    expect(chart(page, "rotation")).to_contain_text("Perceptron update 0")
    settle(page)
    page.get_by_role("slider", name="Frame").press("End")
    assert float(stats(page, "rotation")["Margin"]) == pytest.approx(
        float(stats(page, "rotation")["The SVM's margin"]), rel=1e-4
    )


def test_multiclass_shows_three_schemes_and_memberships(visit):
    page = visit("/multiclass?rows=80")
    expect(chart(page, "schemes").get_by_text("Mean of 5 other splits")).to_have_count(3)
    clean = stats(page, "schemes")
    page.get_by_role("slider", name="Label noise").press("End")
    settle(page)
    assert stats(page, "schemes") != clean
    page.get_by_text("One class", exact=True).click()
    expect(chart(page, "one-class")).to_contain_text("Mean membership")
    tight = float(stats(page, "one-class")["Mean membership"])
    page.get_by_role("slider", name="Extra radius δ").press("End")
    settle(page)
    assert float(stats(page, "one-class")["Mean membership"]) > tight + 0.1
    keys = chart(page, "one-class").get_by_role("button")
    expect(keys.filter(has_text="fuzzy boundary").locator("i")).to_have_css("border-top-style", "solid")
    expect(keys.filter(has_text="plain boundary").locator("i")).to_have_css("border-top-style", "dashed")
    expect(keys.filter(has_text="centre").locator("i")).to_have_text("+")


def test_the_swarm_plays_and_its_best_opens_in_explore(visit):
    page = visit("/tuning?data=spirals&rows=120&particles=6&use_target=false")
    expect(page.get_by_text("which is a clear lead")).to_be_visible()
    expect(page.get_by_text("it had stopped improving")).to_be_visible()
    settle(page)
    best = stats(page, "swarm")
    page.get_by_role("button", name="Play").click()
    expect(chart(page, "swarm")).not_to_contain_text("stopped improving")
    expect(chart(page, "swarm")).to_contain_text("stopped improving")
    page.get_by_role("button", name="Open the best in Explore").click()
    expect(chart(page, "boundary")).to_contain_text("Test accuracy")
    assert stats(page)["Test accuracy"] == best["Test accuracy of the final best"]
    assert (
        f"C {page.get_by_role('slider', name='Penalty C').get_attribute('aria-valuetext')},"
        in best["Best so far"]
    )


def test_the_papers_page_sets_ours_beside_the_printed_figures(visit):
    page = visit("/papers?table=2")
    expect(page.get_by_text("of the 10 printed training figures")).to_contain_text(
        "at μ = 1 the paper prints 91.2%"
    )
    page.get_by_text("DPS-PSO", exact=True).click()
    expect(page.get_by_role("button", name="Download Banknote from OpenML")).to_be_visible()
    expect(page.get_by_text("99.85%")).to_be_visible()


def test_a_lessons_film_waits_for_the_prediction_and_its_answer_covers_nothing(visit):
    page = visit("/lessons?lesson=05-one-step&mu=1.5")
    page.get_by_role("button", name="Set the scene").press("Enter")
    expect(chart(page, "steps")).to_contain_text("Step 0 of 2")
    page.get_by_role("button", name="0.5", exact=True).click()
    expect(chart(page, "steps")).to_contain_text("Step 1 of 2")
    page.get_by_role("button", name="Show the answer").click()
    expect(card := page.locator(".lesson-card:visible")).to_contain_text("α after the first step: 0.75")
    assert card.bounding_box()["x"] + card.bounding_box()["width"] < chart(page, "steps").bounding_box()["x"]
    page.get_by_role("button", name="End", exact=True).click()
    expect(card).to_have_count(0)

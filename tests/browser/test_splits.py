from playwright.sync_api import expect

from fosmo.data import write_csv
from tests.browser.driver import read_chart_marks, read_stats, select_option, upload_file, wait_until_idle
from tests.leaky_tables import make_patient_table


def test_the_split_stays_on_show_and_back_restores_the_safe_one(visit):
    page = visit("/?data=three")
    upload_file(page, "patients.csv", write_csv(make_patient_table(60)))
    page.get_by_role("button", name="Got it").click()
    expect(page.get_by_role("button", name="Got it")).to_be_hidden()
    wait_until_idle(page)
    expect(page.get_by_text("stay on one side of every split")).to_be_visible()
    safe_stats, safe_drawing = read_stats(page), read_chart_marks(page)
    select_option(page, "Split", "Random rows")
    expect(page.get_by_text("Held-out scores may be too high")).to_be_visible()
    wait_until_idle(page)
    assert float(read_stats(page)["Test accuracy"][:-1]) > float(safe_stats["Test accuracy"][:-1]) + 15
    page.go_back()
    expect(page.get_by_text("stay on one side of every split")).to_be_visible()
    wait_until_idle(page)
    assert (read_stats(page), read_chart_marks(page)) == (safe_stats, safe_drawing)

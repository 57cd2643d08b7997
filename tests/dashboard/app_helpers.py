"""Acting on a page that AppTest runs, and reading it."""

from fosmo.settings.url_codec import decode_query


def upload_file(app, content, name="mine.csv"):
    app.sidebar.file_uploader[0].set_value((name, content, "text/csv")).run()
    assert not app.exception


def click_button(app, label):
    next(button for button in app.button if button.label == label).click().run()
    assert not app.exception


def select_option(app, label, value):
    next(box for box in app.selectbox if box.label == label).select(value).run()


def get_url_values(app):
    """The settings in the URL."""
    return decode_query(app.session_state["url_state"].build_query())


def read_stats(view):
    return {stat["label"]: stat["value"] for stat in view["stats"]}

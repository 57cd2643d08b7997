from fosmo.scenes.pages import build_panel_page
from fosmo.ui.shell import show_page

show_page(build_panel_page)

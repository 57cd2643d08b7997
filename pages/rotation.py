from fosmo.dashboard.shell import show_page
from fosmo.viewmodels.panels import build_panel_page

show_page(build_panel_page)

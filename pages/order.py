from fosmo.dashboard.shell import show_page
from fosmo.viewmodels.order import build_page

show_page(build_page)

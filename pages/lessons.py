from fosmo.dashboard.shell import show_page
from fosmo.lessons.page import build_page

show_page(build_page)

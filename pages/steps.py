from fosmo.scenes.steps import build_page
from fosmo.ui.shell import show_page

show_page(build_page)

"""What is a fractional order, and what does it do to the SVM? See fosmo/scenes/fractional.py."""

from fosmo.ui.screens.sheet import show_page
from fosmo.ui.shell import enter

enter()
show_page()

"""The rules of Bootstrap 5 that hide or show something, in place of its thousands."""

import re

_DISPLAYS = ("inline", "inline-block", "block", "grid", "table", "table-row", "table-cell")
_DISPLAYS_IN_ORDER = (*_DISPLAYS, "flex", "inline-flex", "none")
# A desktop screen is past every breakpoint but xxl, and the widest one wins.
_BREAKPOINTS = ("", "-sm", "-md", "-lg", "-xl")
_EXPANDED = ", ".join(f".navbar-expand{width}" for width in _BREAKPOINTS)

BOOTSTRAP_FILE = re.compile(r"(^|/)bootstrap(\.min)?\.css(\?|$)")

BOOTSTRAP_CSS = f"""
.collapse:not(.show), .modal, .dropdown-menu, .carousel-item, .tab-content > .tab-pane,
.toast:not(.show), .valid-feedback, .invalid-feedback, .valid-tooltip, .invalid-tooltip
    {{ display: none }}
.modal.show, .dropdown-menu.show, .carousel-item.active, .tab-content > .active,
.is-valid ~ .valid-feedback, .is-invalid ~ .invalid-feedback {{ display: block }}
.fade:not(.show), .tooltip:not(.show) {{ opacity: 0 }}
.offcanvas:not(.show) {{ visibility: hidden }}
:is({_EXPANDED}) .navbar-collapse {{ display: flex !important }}
:is({_EXPANDED}) .navbar-toggler {{ display: none }}
.visually-hidden, .visually-hidden-focusable, .sr-only
    {{ position: absolute !important; clip: rect(0, 0, 0, 0) !important }}
.visible {{ visibility: visible !important }}
.invisible {{ visibility: hidden !important }}
.opacity-0 {{ opacity: 0 !important }}
.overflow-hidden {{ overflow: hidden !important }}
.position-absolute {{ position: absolute !important }}
.position-relative {{ position: relative !important }}
.position-fixed {{ position: fixed !important }}
.badge, .btn {{ display: inline-block }}
""" + "".join(
    f".d{width}-{display} {{ display: {display} !important }}"
    for width in _BREAKPOINTS
    for display in _DISPLAYS_IN_ORDER
)

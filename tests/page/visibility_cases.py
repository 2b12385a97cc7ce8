"""Pages with the word PLANTED, sorted by whether a person can read it."""


def styled(css, html='<p class="a b" id="c">PLANTED</p>'):
    return f"<style>{css}</style>{html}"


def inline(css):
    return f'<div style="{css}">PLANTED</div>'


def classed(names):
    return f'<div class="{names}">PLANTED</div>'


def opener(kind, target, extra=""):
    return f'<button type=button data-bs-toggle={kind} data-bs-target="{target}" {extra}>?</button>'


MODAL = (
    '<div class="modal fade" id=m aria-hidden=true><div class=modal-dialog>'
    "<div class=modal-content>PLANTED</div></div></div>"
)
TABS = (
    '<div class=tab-content><div class="tab-pane active">one</div>'
    '<div class="tab-pane fade" id=t>PLANTED</div></div>'
)
COLLAPSE = "<div class=collapse id=c>PLANTED</div>"
OFFCANVAS = '<div class="offcanvas offcanvas-start" id=o>PLANTED</div>'
DIALOG = "<dialog id=d>PLANTED</dialog>"
POPOVER = "<div popover id=p>PLANTED</div>"

HIDDEN = [
    "<!-- PLANTED -->",
    "<script>let a = 'PLANTED'</script>",
    "<style>/* PLANTED */</style>",
    "<template><p>PLANTED</p></template>",
    "<noscript>PLANTED</noscript>",
    "<iframe>PLANTED</iframe>",
    "<canvas>PLANTED</canvas>",
    "<datalist><option>PLANTED</option></datalist>",
    "<p data-x=PLANTED aria-label=PLANTED><a href=#PLANTED>link</a></p>",
    "<input type=hidden value=PLANTED>",
    "<p hidden>PLANTED</p>",
    "<pre><span hidden>PLANTED</span></pre>",
    "<pre><span class=visually-hidden>PLANTED</span></pre>",
    "<table><tr hidden><td>PLANTED</table>",
    "<table><tr class=visually-hidden><td>PLANTED</table>",
    "<dl><div class=visually-hidden><dt>PLANTED</dt></div></dl>",
    "<dl><div class=visually-hidden>PLANTED</div></dl>",
    "<button>Go<span class=visually-hidden>PLANTED</span></button>",
    "<button class=invisible><b>PLANTED</b></button>",
    "<input type=button value=PLANTED style='font-size:0'>",
    "<img alt=PLANTED hidden>",
    "<img alt=PLANTED class=invisible>",
    *map(
        inline,
        [
            "display:none",
            "DISPLAY : NONE !important; display: block",
            "display:/* x */none",
            "display:n\\6f ne",
            "display:none; display:nonsense",
            "--d:none; display:var(--d)",
            "visibility:hidden",
            "visibility:collapse",
            "content-visibility:hidden",
            "opacity:0",
            "opacity:0%",
            "filter:opacity(0)",
            "font-size:0",
            "font:0/0 a",
            "color:transparent",
            "color:rgba(0,0,0,0)",
            "position:absolute; left:-9999px",
            "position:absolute; top:-100em",
            "position:fixed; left:100vw",
            "text-indent:-9999px",
            "margin-left:-9999px",
            "transform:scale(0)",
            "transform:translateX(-9999px)",
            "height:0; overflow:hidden",
            "max-height:0; overflow:hidden",
            "clip-path:inset(50%)",
            "position:absolute; clip:rect(0 0 0 0)",
        ],
    ),
    *map(
        classed,
        [
            "d-none",
            "d-block d-none",
            "d-block d-md-none",
            "d-none d-xxl-block",
            "d-none d-print-block",
            "invisible",
            "visually-hidden",
            "visually-hidden-focusable",
            "fade",
            "toast",
            "invalid-feedback",
            "dropdown-menu",
        ],
    ),
    '<p class="d&#45;none">PLANTED</p>',
    '<p class=d-none style="display:block">PLANTED</p>',
    '<div style="font-size:0"><p style="font-size:2em">PLANTED</p></div>',
    '<div style="display:none"><p style="display:block">PLANTED</p></div>',
    styled(".a {display:none}"),
    styled("form > p.a.b, q {display:none}"),
    styled("[id=c] {display:none}"),
    styled("#c {display:none} .a.b {display:block}"),
    styled(".a {display:block} .b {display:none}"),
    styled("p {display:none !important} #c {display:block}"),
    styled(".a {display:none} :where(#c) {display:block}"),
    styled(".a {display:none} .a:hover {display:block}"),
    styled(".a:not(:focus-within) {display:none}"),
    styled(".a {display:none} .a::before {display:block}"),
    styled(".a {display:none} @media print {.a {display:block}}"),
    styled("@media screen and (min-width: 600px) {.a {display:none}}"),
    styled("@media (600px <= width) {.a {display:none}}"),
    styled("@media not print {.a {display:none}}"),
    styled("@supports (display:grid) {.a {display:none}}"),
    styled("p {display:none} @layer x {#c {display:block}}"),
    styled("form { & .a {display:none} }"),
    styled("form { .a {display:none} }"),
    styled(":root {--o:0} .a {opacity:var(--o)}"),
    styled("form:has(.a) p {display:none}"),
    styled("p:nth-of-type(2n+1) {display:none}"),
    styled(".w\\:x {display:none}", '<p class="w:x">PLANTED</p>'),
    styled("} q {color:red} .a {display:none"),
    *(MODAL, TABS, COLLAPSE, OFFCANVAS, DIALOG, POPOVER),
    opener("modal", "#m", "hidden") + MODAL,
    opener("modal", "#m", "disabled") + MODAL,
    opener("modal", "#other") + MODAL,
    opener("collapse", "#[") + COLLAPSE,
    f"<div class=collapse id=c>{opener('collapse', '#c')}PLANTED</div>",
    f"<div class=collapse>{opener('modal', '#m')}</div>{MODAL}",
    opener("collapse", "#c") + '<div class="collapse d-none" id=c>PLANTED</div>',
    "<details><summary hidden>More</summary>PLANTED</details>",
    "<details><summary>More</summary><p hidden>PLANTED</p></details>",
    f"<button type=button onclick=\"document.getElementById('d').close()\">?</button>{DIALOG}",
]

SHOWN = [
    "<p aria-hidden=true>PLANTED</p>",
    *map(classed, ["d-none d-md-block", "d-sm-none d-lg-flex", "d-print-none", "collapse show"]),
    *map(
        inline,
        [
            "display:none; display:block",
            "opacity:0.5",
            "font-size:0.8em",
            "color:rgb(0,0,0)",
            "left:-9999px",
            "height:0",
            "position:relative; left:-4px",
            "position:absolute; left:50%; top:50%; transform:translate(-50%,-50%)",
        ],
    ),
    '<div style="visibility:hidden"><p style="visibility:visible">PLANTED</p></div>',
    '<div style="font-size:0"><p style="font-size:14px">PLANTED</p></div>',
    styled(".a {display:none} #c {display:block}"),
    styled(".a {display:none} .b {display:block}"),
    styled("#c {display:none} p {display:block !important}"),
    styled(".a {display:none}", '<p class=a style="display:block">PLANTED</p>'),
    styled(".a::after, .a:before {display:none}"),
    styled(".a:hover, .a:empty {display:none}"),
    styled(".a:no-such-thing {display:none}"),
    styled("@media print {.a {display:none}}"),
    styled("@media (max-width: 600px) {.a {display:none}}"),
    styled("@keyframes k {from {opacity:0}}"),
    styled("@keyframes k {to {opacity:1}} .a {opacity:0; animation:k 0s forwards}"),
    "<style media=print>p {display:none}</style><p>PLANTED</p>",
    "<noscript><style>p {display:none}</style></noscript><p>PLANTED</p>",
    "<template><style>p {display:none}</style></template><p>PLANTED</p>",
    "<dialog open>PLANTED</dialog>",
]

#: Hidden until every button and summary on the page has been clicked, in order.
ONE_CLICK_AWAY = [
    "<details><summary>More</summary>PLANTED</details>",
    "<details><summary>More</summary><details><summary>Yet</summary>PLANTED</details></details>",
    opener("modal", "#m") + MODAL,
    f"<div class=nav>{opener('tab', '#t')}</div>{TABS}",
    opener("collapse", "#c") + COLLAPSE,
    opener("collapse", ".collapse") + COLLAPSE,
    f"<a role=button data-bs-toggle=collapse href=#c>?</a>{COLLAPSE}",
    opener("offcanvas", "#o") + OFFCANVAS,
    f"<div>{opener('dropdown', '')}<div class=dropdown-menu>PLANTED</div></div>",
    f"<details><summary>More</summary>{opener('modal', '#m')}</details>{MODAL}",
    f"<button type=button popovertarget=p>?</button>{POPOVER}",
    f"<button type=button commandfor=d command=show-modal>?</button>{DIALOG}",
    f"<button type=button onclick=\"document.getElementById('d').showModal()\">?</button>{DIALOG}",
    "<script>function help() { document.querySelector('#d').showModal() }</script>"
    f'<button type=button onclick="help()">?</button>{DIALOG}',
    styled(
        "dialog {opacity:0} dialog[open] {opacity:1}",
        f'<button type=button onclick="d.show()">?</button>{DIALOG}',
    ),
]

"""Ask axe-core about a page, and measure how far it scrolls sideways."""

from pathlib import Path

AXE = Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js"
OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
SERIOUS = """async ([context, options]) => {
    return (await axe.run(context, {resultTypes: ["violations"], ...options})).violations
        .filter(({impact}) => impact === "serious" || impact === "critical")
        .flatMap(({id, nodes}) => nodes.map(node => `${id}: ${node.html} ${node.failureSummary}`));
}"""
# Two elements are of one kind if they agree in what axe reads: tag, attributes (but for their
# wording), type, colours, scrolling, and the roles and backgrounds around them. This marks each
# part of the page that holds no new kind, and tells whether any kind is new.
MARK_KNOWN = r"""() => {
    const known = new Set(JSON.parse(sessionStorage.passedKinds ?? "[]")), before = known.size;
    const unread = /^(class|style|data-.*)$/, wording = /^(id|for|href|src|alt|title|aria-label)$/;
    const hasText = part => Boolean(part?.textContent.trim());
    function attribute({name, value}) {
        if (!/^aria-(labelledby|describedby|controls)$/.test(name))
            return name + (wording.test(name) ? !value.trim() : value);
        return name + value.split(" ").map(id => hasText(document.getElementById(id)));
    }
    const marks = [];
    function visit(part, around, behind) {
        const style = getComputedStyle(part), count = known.size;
        const attributes = [...part.attributes].filter(({name}) => !unread.test(name));
        const markup = [part.tagName, attributes.map(attribute)].join();
        const shown = part.checkVisibility({opacityProperty: true, visibilityProperty: true});
        if (part.matches("a, button, summary, label, dl, [role], [aria-hidden]"))
            around += markup;
        if (style.opacity !== "1") around += style.opacity;
        if (style.backgroundColor.startsWith("rgb(")) behind = style.backgroundColor;
        else if (style.backgroundColor !== "rgba(0, 0, 0, 0)") behind += style.backgroundColor;
        const large = parseFloat(style.fontSize) >= (style.fontWeight < 700 ? 24 : 18.66);
        const scrolls = /auto|scroll/.test(style.overflow) &&
            (part.scrollWidth > part.clientWidth || part.scrollHeight > part.clientHeight);
        const writes = [...part.childNodes].some(node => node instanceof Text && hasText(node));
        known.add([
            around, behind, part.parentNode.nodeName, markup, hasText(part), writes,
            shown && [style.color, large, style.textDecorationLine], part.labels?.length,
            scrolls, part.matches("a") && getComputedStyle(part.parentNode).color,
        ].join());
        const old = [...part.children].filter(child => !visit(child, around, behind));
        if (known.size > count) marks.push(...old);
        return known.size > count;
    }
    visit(document.documentElement, `${innerWidth} ${!document.title}`, "");
    for (const part of document.querySelectorAll("[data-known]")) delete part.dataset.known;
    for (const part of marks) part.dataset.known = "";
    window.kinds = JSON.stringify([...known]);
    return known.size > before;
}"""


def serious_findings(page, context="html", **options):
    if not page.evaluate("'axe' in window"):
        page.add_script_tag(path=AXE)
    return "\n".join(page.evaluate(SERIOUS, [context, options]))


def new_findings(page, **options):
    """Ask only about the kinds of element that have not yet passed in this tab, at this width."""
    if not page.evaluate(MARK_KNOWN):
        return ""
    findings = serious_findings(page, {"exclude": "[data-known]"}, **options)
    if not findings:
        page.evaluate("void (sessionStorage.passedKinds = kinds)")
    return findings


def assert_accessible(page):
    findings, overflow = serious_findings(page), page.evaluate(OVERFLOW)
    assert findings == "", findings
    assert overflow == 0, f"The page scrolls sideways by {overflow} px."

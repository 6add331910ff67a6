"""What a reader sees in a browser."""

# Each is text that some layer would take for markup, mathematics or a template.
ODD_NAMES = ["</script><b>", "$x^2$", "<!--{{1}}"]


def text_of(locator):
    return " ".join(locator.inner_text().split())


def rows_in(table):
    return [" ".join(text.split()) for text in table.locator("tbody:visible").all_inner_texts()]


def chart_words(scope):
    return [
        " ".join(text.split()) for text in scope.locator("svg:visible text").all_text_contents()
    ]


def boxes_in(scope):
    """Each labelled box of a flame graph, and its share of the width."""
    return dict(
        scope.locator(".box").evaluate_all(
            """boxes => boxes.filter(box => box.textContent).map(box => [box.textContent,
                box.getBoundingClientRect().width / box.parentElement.clientWidth])"""
        )
    )


def box(scope, name):
    return scope.locator(".box").filter(has_text=f"{name} ·").first


def holders_in(scope):
    """The name and the amount of each row under a flame graph."""
    return dict(
        scope.locator(".holders .site").evaluate_all(
            "rows => rows.map(row => [row.dataset.name, row.querySelector('.amount b').innerText])"
        )
    )


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def search(page, words):
    page.get_by_label("Search functions and files").fill(words)
    return text_of(page.locator(".flame output"))


def assert_suits_every_screen(visit):
    """Nothing sticks out on a phone, and chart text is large enough and stands out in the dark."""
    for width, scheme in ((1280, "light"), (360, "dark")):
        page = visit(width=width, color_scheme=scheme)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        paper = page.evaluate("getComputedStyle(document.body).backgroundColor")
        labels = page.locator("svg:visible g:not([id=coloured]) > text").evaluate_all(
            """texts => texts.map(text => [getComputedStyle(text).fill,
                parseFloat(getComputedStyle(text).fontSize)
                * text.ownerSVGElement.getScreenCTM().a])"""
        )
        assert labels
        assert (luminance(paper) < 0.05) == (scheme == "dark")
        assert all(contrast(fill, paper) >= 4.5 for fill, _ in labels)
        assert min(pixels for _, pixels in labels) >= 7


def luminance(colour):
    """As WCAG defines it, and the contrast too."""
    parts = [int(part) / 255 for part in colour.removeprefix("rgb(").removesuffix(")").split(",")]
    linear = [
        part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in parts
    ]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


def contrast(*colours):
    darker, lighter = sorted(map(luminance, colours))
    return (lighter + 0.05) / (darker + 0.05)

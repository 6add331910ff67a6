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


def assert_suits_every_screen(visit):
    """Nothing sticks out on a phone, and chart text is large enough and stands out in the dark."""
    for width, scheme in ((1280, "light"), (360, "dark")):
        page = visit(width=width, color_scheme=scheme)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        paper = page.evaluate("getComputedStyle(document.body).backgroundColor")
        labels = page.locator("svg:visible g:not([id=coloured]) > text").evaluate_all(
            """texts => texts.map(text => [getComputedStyle(text).fill,
                parseFloat(text.style.fontSize) * text.ownerSVGElement.getScreenCTM().a])"""
        )
        assert labels
        assert (brightness(paper) < 50) == (scheme == "dark")
        assert all(abs(brightness(fill) - brightness(paper)) > 150 for fill, _ in labels)
        assert min(pixels for _, pixels in labels) >= 7


def brightness(colour):
    return sum(map(int, colour.removeprefix("rgb(").removesuffix(")").split(","))) / 3

"""The studio in a real Chromium, with the gestures that its tests share. Nothing here waits on a clock."""

import re
import shutil
from contextlib import contextmanager
from urllib.parse import parse_qs, urlencode, urlsplit

from playwright.sync_api import expect, sync_playwright

from kutna.process.file import parse_yaml

# The first run of a step may compile its kernels, on a busy machine.
PATIENCE = 180_000
FLAGS = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
FLAGS += ["--disable-component-update", "--disable-sync"]
BOX = "element => element.getBoundingClientRect().toJSON()"
DROP = """([name, content]) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([content], name));
    return transfer;
}"""


@contextmanager
def chromium():
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)


@contextmanager
def tab_on(browser, address, folder, **options):
    """A tab with a profile of its own. It must end with no script error, having asked nothing of any other server."""
    with browser.new_context(viewport={"width": 1366, "height": 768}, **options) as context:
        context.set_default_timeout(PATIENCE)
        faults, home = [], address.partition("?")[0]
        context.on("weberror", lambda event: faults.append(event.error.stack))
        context.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        context.on("request", lambda sent: sent.url.startswith((home, "blob:", "data:")) or faults.append(sent.url))
        yield Tab(context.new_page(), address, folder)
        assert not faults


class Tab:
    """It starts on the start screen. `page` is Playwright's."""

    def __init__(self, page, address, folder):
        self.page, self.folder, self.home = page, folder, address.partition("?")[0]
        self.canvas = page.get_by_label("Canvas", exact=True)
        page.goto(address)

    def open(self, process):
        """Show a process, given as its path or as the API's answer."""
        path = process if isinstance(process, str) else process["path"]
        self.page.goto(f"{self.home}#{urlencode({'process': path})}")
        expect(self.page.get_by_label("Process name")).to_have_attribute("title", path)

    @property
    def file(self):
        expect(self.canvas).to_be_visible()
        return self.folder / parse_qs(urlsplit(self.page.url).fragment)["process"][0]

    def saved(self):
        """The process file, once the page says that it holds every edit."""
        expect(self.page.locator(".save-state")).to_have_text("Saved")
        return parse_yaml(self.file.read_bytes())

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def step(self, name):
        return self.page.locator(f'[data-step="{name}"]')

    def port(self, step, side, place=0):
        """`side` is `source` for an output, and `target` for an input."""
        return self.step(step).locator(f".react-flow__handle.{side}").nth(place)

    def wire(self, source, target):
        return self.field(f"Wire from {source} to {target}")

    def select(self, name):
        self.step(name).locator(".tile").click()
        expect(self.field("Step name")).to_have_value(name)

    def expect_states(self, **states):
        for name, state in states.items():
            expect(self.step(name)).to_have_attribute("data-state", state)

    def run(self, until):
        """Run the process, and wait until a step is done."""
        self.button("Run").click()
        expect(self.step(until)).to_have_attribute("data-state", re.compile("done|failed"))
        assert self.step(until).get_attribute("data-state") == "done", self.step(until).inner_text()

    def pick(self, typed):
        """Type into the open list of operators, and take the best match."""
        self.page.locator(".picker input").fill(typed)
        self.page.keyboard.press("Enter")

    def middle(self, target):
        """Of an element, once the view has stopped moving."""
        self.page.locator(".react-flow__viewport").element_handle().wait_for_element_state("stable")
        box = target.evaluate(BOX)
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def drag(self, start, end, release=True):
        """Each end is an element or a point of the window."""
        (x, y), end = (each if isinstance(each, tuple) else self.middle(each) for each in (start, end))
        self.page.mouse.move(x, y)
        self.page.mouse.down()
        self.page.mouse.move(x + 4, y)
        self.page.mouse.move(*end, steps=4)
        # A hand comes to rest before it lets go, and a browser's own drag needs that to find its target.
        self.page.mouse.move(*end)
        if release:
            self.page.mouse.up()

    def drop_file(self, target, name, content):
        box = target.evaluate(BOX)
        x, y = box["x"] + 120, box["y"] + box["height"] / 2
        transfer = self.page.evaluate_handle(DROP, [name, content])
        target.dispatch_event("drop", {"dataTransfer": transfer, "clientX": x, "clientY": y})

"""Nothing is lost: not to a reload, a killed server, or a change made elsewhere."""

import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
from browsing import Tab, tab_on
from playwright.sync_api import expect

PROCESS = """\
kutna: 1
steps:
  # Fourteen days of weather
  golf: {op: read, source: "sample:golf"}
  mixed: {op: shuffle, from: golf, seed: 1}
"""


@contextmanager
def killed_afterwards(folder, port=0):
    command = [sys.executable, "-m", "kutna", "studio", folder, "--port", str(port), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server, server.stdout.readline().strip()
        finally:
            server.kill()


def begin(tab, name):
    (tab.folder / name).write_text(PROCESS)
    tab.open(name)
    tab.select("mixed")
    return tab.folder / name


def test_edits_outlast_a_killed_server_and_a_closed_tab(browser, tmp_path):
    with killed_afterwards(tmp_path) as (server, address), tab_on(browser, address, tmp_path) as tab:
        file = begin(tab, "golf.yaml")
        tab.field("Seed").fill("2")
        tab.saved()
        server.kill()
        server.wait()
        assert "seed: 2" in file.read_text()
        tab.field("Seed").fill("3")
        expect(tab.page.get_by_role("alert")).to_contain_text("kept in this browser")

        fresh = tab.page.context.new_page()
        tab.page.close()
        with killed_afterwards(tmp_path, urlsplit(address).port) as (_, new_address):
            later = Tab(fresh, new_address, tmp_path)
            later.open("golf.yaml")
            assert later.saved()["steps"]["mixed"]["seed"] == 3
            assert "# Fourteen days of weather" in file.read_text()


def test_saving_goes_on_by_itself_after_an_outage(tab):
    begin(tab, "outage.yaml")
    tab.page.route("**/api/**", lambda route: route.abort())
    tab.field("Seed").fill("4")
    expect(tab.page.locator(".save-state")).to_have_text("Not saved")
    tab.page.unroute("**/api/**")
    assert tab.saved()["steps"]["mixed"]["seed"] == 4
    expect(tab.page.get_by_role("alert")).to_have_count(0)


def test_a_change_made_elsewhere_is_shown_and_opening_changes_nothing(tab):
    file = begin(tab, "followed.yaml")
    assert file.read_text() == PROCESS
    file.write_text("steps: [")
    expect(tab.page.locator(".trouble")).to_contain_text("not valid YAML")
    file.write_text(changed := PROCESS.replace("seed: 1", "seed: 5"))
    expect(tab.field("Seed")).to_have_value("5")
    assert file.read_text() == changed

    other = Tab(tab.page.context.new_page(), tab.home, tab.folder)
    other.open("followed.yaml")
    other.select("mixed")
    other.field("Seed").fill("6")
    expect(tab.field("Seed")).to_have_value("6")


@pytest.mark.parametrize(
    ("choice", "on_disk", "on_canvas"),
    [("Use the file's version", 7, 7), ("Overwrite the file", 8, 8), ("Save mine as a copy", 7, 8)],
)
def test_a_conflict_is_the_users_to_settle(tab, choice, on_disk, on_canvas):
    # With no news from the server, the tab cannot take up the change before its own edit.
    tab.page.route("**/api/process/status*", lambda route: route.abort())
    file = begin(tab, f"conflict {on_disk}{on_canvas}.yaml")
    file.write_text(theirs := PROCESS.replace("seed: 1", "seed: 7"))
    tab.field("Seed").fill("8")
    expect(tab.page.get_by_role("dialog")).to_contain_text("changed elsewhere")
    assert file.read_text() == theirs

    tab.button(choice).click()
    expect(tab.field("Process name")).to_have_value(file.stem + " copy" * (on_disk != on_canvas))
    assert tab.saved()["steps"]["mixed"]["seed"] == on_canvas
    assert f"seed: {on_disk}" in file.read_text()
    tab.select("mixed")
    expect(tab.field("Seed")).to_have_value(str(on_canvas))


def test_a_deleted_file_can_be_saved_again(tab):
    begin(tab, "deleted.yaml").unlink()
    tab.field("Seed").fill("9")
    tab.button("Save it again").click()
    assert tab.saved()["steps"]["mixed"]["seed"] == 9

import shutil

import shop
from playwright.sync_api import sync_playwright

import truefact

with sync_playwright() as playwright:
    browser = playwright.chromium.launch(
        executable_path=shutil.which("chromium"), args=["--remote-debugging-port=0"]
    )
    page = truefact.with_truefact(browser.new_page(), jsonl="run.jsonl")
    page.goto(shop.URL)
    print(page.get_by_label("Name").fill("Ada").truefact)
    print(page.get_by_role("button", name="Place order").click().truefact)
    page.close()
    print("run:", page.truefact.verdict)

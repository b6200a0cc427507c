import asyncio
import os

import shop
from stagehand import Stagehand, local_browser

import truefact


async def main():
    browser = await local_browser.launch(headless=True)
    stagehand = await Stagehand.create(
        browser=browser, model="openai/gpt-4.1-mini", model_api_key=os.environ["OPENAI_API_KEY"]
    )
    stagehand = truefact.with_truefact(stagehand, jsonl="run.jsonl")
    page = await browser.context.active_page()
    await page.goto(shop.URL)
    result = await stagehand.act("click Place order")
    print("Stagehand says:", result.data.success)
    print("TrueFact says:", result.truefact)
    await stagehand.close()
    await browser.close()


asyncio.run(main())

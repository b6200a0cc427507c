"""Logs every non-GET response with its body."""

import asyncio
import json
import sys

from playwright.async_api import Error, async_playwright


async def main(port, log):
    async def on_response(response):
        method = response.request.method
        if method == "GET":
            return
        try:
            body = await response.text()
        except Error:
            body = None
        print(
            json.dumps({"method": method, "url": response.url, "status": response.status, "body": body}),
            file=log,
        )

    async with async_playwright() as playwright:
        browser = await playwright.chromium.connect_over_cdp(f"http://127.0.0.1:{port}")
        browser.contexts[0].on("response", on_response)
        print("watching", file=sys.stderr, flush=True)
        await asyncio.Event().wait()


if __name__ == "__main__":
    with open(sys.argv[2], "a", buffering=1) as file:
        asyncio.run(main(sys.argv[1], file))

import sys

import shop

import truefact

with truefact.launch(jsonl="run.jsonl") as tr:
    tr.page.goto(shop.URL)
    with tr.step("sign in", expect=[{"kind": "probe", "get": "/me", "text": "ada"}]) as step:
        tr.page.click("#login")
    print(step.truefact)
sys.exit(step.verdict != "landed")

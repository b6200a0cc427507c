import shop
from browser_use import Agent, ChatOpenAI

import truefact

agent = Agent(task=f"Go to {shop.URL} and place the order", llm=ChatOpenAI(model="gpt-4.1-mini"))
agent = truefact.with_truefact(agent, jsonl="run.jsonl", refuse_false_done=True)
history = agent.run_sync()
print(history.truefact)

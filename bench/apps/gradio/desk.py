"""A ticket desk on stock Gradio."""

import sqlite3
import sys
from pathlib import Path

import gradio as gr


def run(query, *arguments):
    with sqlite3.connect("db.sqlite3") as db:
        cursor = db.execute(query, arguments)
        return cursor.fetchall(), cursor.rowcount


def find(text=""):
    rows, _ = run("select title, state from ticket where title like ?", f"%{text}%")
    return "\n".join(f"- {title} ({state})" for title, state in rows)


def add(title):
    if len(title) < 3:
        raise gr.Error("The title needs at least 3 characters.")
    run("insert into ticket values (?, 'open')", title)  # a duplicate raises IntegrityError
    gr.Info("Ticket added.")
    return find()


def close(title):
    if not run("update ticket set state = 'closed' where title = ?", title)[1]:
        gr.Warning("There is no such ticket.")
    return find()


def attach(path):
    run("insert into attachment values (?)", Path(path).read_text())
    return "Attached."


def auth(user, password):
    return password == "right-password" and bool(run("insert into login values (?)", user))


with gr.Blocks(analytics_enabled=False) as desk:
    with gr.Tab("Tickets"):
        title, listing = gr.Textbox(label="Title"), gr.Markdown()
        gr.Button("Add").click(add, title, listing)
        gr.Button("Resolve").click(close, title, listing)
        file = gr.File(label="Attachment")
        file.upload(attach, file, listing)
    with gr.Tab("Search"):
        query = gr.Textbox(label="Query")
        query.submit(find, query, gr.Markdown())
    desk.load(find, None, listing)
desk.launch(server_name="127.0.0.1", server_port=int(sys.argv[1]), auth=auth, ssr_mode=False)

"""A stock list, written the way Dash's tutorials write one."""

import os
import sqlite3
import sys
from contextlib import closing

from dash import Dash, Input, Output, State, dcc, html, no_update


def sql(query, *arguments):
    with closing(sqlite3.connect(f"{os.environ['APP_DATA']}/db.sqlite3", timeout=0.5)) as db, db:
        return db.execute(query, arguments).fetchall()


def note(text, colour):
    return html.Span(text, style={"color": colour})


def layout():
    names = [name for (name,) in sql("select name from item")]
    return html.Div(
        [
            html.H1("Stockroom"),
            dcc.Store(id="edited"),
            dcc.Interval(id="tick", interval=1000, disabled=True),
            dcc.Input(id="search", placeholder="Search", debounce=True),
            dcc.Checklist(["Auto-refresh"], [], id="live"),
            html.Table(id="items"),
            html.H2("New item"),
            dcc.Input(id="name", placeholder="Name"),
            html.Button("Add", id="add"),
            html.Div(id="add-result"),
            html.H2("Existing item"),
            dcc.RadioItems(names, id="chosen"),
            dcc.Input(id="stock", type="number", placeholder="In stock"),
            html.Button("Save", id="save"),
            html.Button("Delete", id="delete"),
            html.Div(id="edit-result"),
        ]
    )


app = Dash(__name__)
app.layout = layout


@app.callback(
    Output("items", "children"),
    Input("search", "value"),
    Input("edited", "modified_timestamp"),
    Input("tick", "n_intervals"),
)
def show(search, *_):
    rows = sql("select name, stock from item where name like ?", f"%{search or ''}%")
    return [html.Tr([html.Td(cell) for cell in row]) for row in rows] or html.Caption("No items found.")


@app.callback(Output("tick", "disabled"), Input("live", "value"), prevent_initial_call=True)
def auto_refresh(ticked):
    return not ticked


@app.callback(
    Output("add-result", "children"),
    Output("edited", "data"),
    Input("add", "n_clicks"),
    State("name", "value"),
    prevent_initial_call=True,
)
def add(clicks, name):
    try:
        sql("insert into item values (?, 0)", name)
    except sqlite3.IntegrityError:
        return note(f"{name} is already in the list.", "red"), no_update
    return note(f"Added {name}.", "green"), f"add {clicks}"


@app.callback(
    Output("edit-result", "children"),
    Output("edited", "data", allow_duplicate=True),
    Input("save", "n_clicks"),
    State("chosen", "value"),
    State("stock", "value"),
    prevent_initial_call=True,
)
def save(clicks, name, stock):
    if stock is None or stock < 0:
        return "Please enter a stock of 0 or more.", no_update
    if not sql("update item set stock = ? where name = ? returning name", stock, name):
        return f"Error: {name} no longer exists.", no_update
    return f"{name} updated.", f"save {clicks}"


@app.callback(
    Output("edited", "data", allow_duplicate=True),
    Input("delete", "n_clicks"),
    State("chosen", "value"),
    prevent_initial_call=True,
)
def delete(clicks, name):
    sql("delete from item where name = ?", name)
    return f"delete {clicks}"


app.run("127.0.0.1", sys.argv[1], dev_tools_disable_version_check=True)

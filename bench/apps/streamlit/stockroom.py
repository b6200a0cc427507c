"""A stock list, written as Streamlit's own tutorials write one."""

import os
import sqlite3
from contextlib import closing

import streamlit as st


def sql(query, *arguments):
    with closing(sqlite3.connect(f"{os.environ['APP_DATA']}/db.sqlite3", timeout=1)) as db, db:
        return db.execute(query, arguments).fetchall()


def restock(item):
    sql("update item set stock = stock + 10 where id = ?", item)
    st.toast("Added ten to the stock.", icon="📦")


def mark_for_sale(item):
    sql("update item set for_sale = ? where id = ?", st.session_state[f"sale-{item}"], item)


st.title("Stockroom")

with st.sidebar.form("new-item"):
    name = st.text_input("Name")
    stock = st.number_input("Stock", min_value=0, value=1)
    if st.form_submit_button("Add item"):
        if not name.strip():
            st.warning("Please give the item a name.")
        else:
            try:
                sql("insert into item (name, stock) values (?, ?)", name, stock)
                st.success(f"Added {name}.")
            except sqlite3.IntegrityError:
                st.error(f"{name} is already on the list.")

wanted = st.text_input("Search")
for item, name, stock, for_sale in sql("select * from item where instr(lower(name), lower(?))", wanted):
    label, sale, more, delete = st.columns(4)
    label.text(f"{name}: {stock}")
    sale.checkbox("For sale", bool(for_sale), key=f"sale-{item}", on_change=mark_for_sale, args=[item])
    more.button("Restock", key=f"restock-{item}", on_click=restock, args=[item])
    if delete.button("Delete", key=f"delete-{item}"):
        sql("delete from item where id = ?", item)
        st.rerun()

if sold_out := sql("select name from item where stock = 0"):
    st.warning(f"Out of stock: {', '.join(name for (name,) in sold_out)}")

"""Make a Calibre library of three books in the given folder, from Calibre-Web's own models."""

import sys
import uuid
from datetime import datetime
from pathlib import Path

import calibreweb

sys.path.insert(0, calibreweb.__path__[0])
from cps import db
from sqlalchemy import Float, create_engine
from sqlalchemy.orm import Session

folder = Path(sys.argv[1])
folder.mkdir()
engine = create_engine(
    f"sqlite:///{folder}/metadata.db", execution_options={"schema_translate_map": {"calibre": None}}
)
db.Books.__table__.c.series_index.type = Float()  # as Calibre has it
db.Base.metadata.create_all(engine)
with Session(engine) as session:
    session.add(db.Library_Id(uuid=str(uuid.uuid4())))
    for number, (title, author) in enumerate(
        (("Dune", "Herbert"), ("Emma", "Austen"), ("Ulysses", "Joyce")), 1
    ):
        path, now = f"{author}/{title} ({number})", datetime.now()
        (folder / path).mkdir(parents=True)
        book = db.Books(title, title, author, now, now, 1.0, now, path, None, [], [])
        book.uuid = str(uuid.uuid4())
        book.authors.append(db.Authors(author, author))
        session.add(book)
    session.commit()

"""A one-file Django site on inertia-django. Its store is a folder with a file for each note."""

import json
import os
import sys
from pathlib import Path

from django.conf import settings
from django.core.management import execute_from_command_line
from django.shortcuts import redirect
from django.urls import path

SCRATCH = Path(os.environ["SCRATCH"])
settings.configure(
    SECRET_KEY="bench",
    ROOT_URLCONF=__name__,
    ALLOWED_HOSTS=["127.0.0.1"],
    INSTALLED_APPS=["inertia"],
    INERTIA_LAYOUT="unused.html",
    SESSION_ENGINE="django.contrib.sessions.backends.signed_cookies",
    MIDDLEWARE=[
        "django.contrib.sessions.middleware.SessionMiddleware",
        "inertia.middleware.InertiaMiddleware",
    ],
)


def page(request):
    from inertia import render

    return render(request, "Notes", {"errors": request.session.pop("errors", {})})


def save(request, then):
    from inertia import location

    if then == "guarded":
        return redirect(f"/login?next={request.path}")
    note = SCRATCH / json.loads(request.body)["title"]
    if note.exists():
        request.session["errors"] = {"title": "That title is taken"}
    else:
        note.touch()
    if then == "leave":
        return location("https://pay.example/checkout")
    return page(request) if then == "render" else redirect("/notes")


urlpatterns = [path("notes", page), path("login", page), path("notes/<then>", save)]

if __name__ == "__main__":
    execute_from_command_line(["site", "runserver", "--noreload", sys.argv[1]])

"""Was it kept? What the user entered, against what the server later gives for the same thing.

Nothing is sent for this: the evidence is in the reply, a redirect's page, or the app's own later reads.
Values are compared in memory. Evidence names only the field and the kind of difference.
"""

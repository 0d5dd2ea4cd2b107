"""The one error whose message is meant for users."""


class Refused(Exception):
    """Input that we will not take. The message gives the file, the place, the cause and the mend.

    Any other exception is a fault of ours, and its text never reaches a team.
    """

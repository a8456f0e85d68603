"""Telling whether an answer was meant for the row that is open when it arrives."""


class Turns:
    """The questions sent to the page, which numbers each answer with the one it showed.

    The page lags behind a fast typist. An answer to an earlier question counts if that
    showed the same row, as in a sequence, and nothing has gone wrong since.
    """

    def __init__(self) -> None:
        self._rows: list[int | None] = []
        self.classes: list[list] = []  # the buttons of each question
        self._arrival = 0  # the first of the latest questions that show the same row
        self._oldest = 0  # that may still be answered

    def add(self, row: int | None, classes: list, *, is_break: bool) -> int:
        """Return the number of a new question. After a break, earlier ones are void."""
        turn = len(self._rows)
        if self._rows[-1:] != [row]:
            self._arrival = turn
        if is_break:
            self._oldest = turn
        self._rows.append(row)
        is_same = self.classes[-1:] == [classes]
        self.classes.append(self.classes[-1] if is_same else classes)
        return turn

    def is_latest(self, turn: int) -> bool:
        """Tell whether the page was up to date."""
        return turn == len(self._rows) - 1

    def is_unbroken(self, turn: int) -> bool:
        """Tell whether all that was answered since this question has been taken."""
        return self._oldest <= turn < len(self._rows)

    def showed_open_row(self, turn: int) -> bool:
        """Tell whether an answer to this question is one for the open row."""
        return self.is_unbroken(turn) and self._rows[turn] == self._rows[-1]

    def refuse(self, turn: int) -> None:
        """Void the keys that follow a refused one, since they count on it."""
        self._oldest = max(
            self._oldest, self._arrival, min(turn + 1, len(self._rows) - 1)
        )

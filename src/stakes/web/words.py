"""What the page's script says. It fills in the placeholders itself."""

from stakes.text import phrase

WORDS = {
    "fault": phrase("That did not go through. {cause}", cause="{cause}"),
    "skipped": phrase("{left} skipped", left="{left}"),
    "count": phrase("{done} of {total} done", done="{done}", total="{total}"),
    "place": phrase("No. {number}", number="{number}"),
    "language": phrase("English", context="this language's own name"),
    "tag": phrase("en", context="this language's tag in HTML"),
    "stopped": phrase("Stakes is no longer running. Start it again, and open the new address."),
    "finished": phrase("Finished"),
    "closing": phrase("Your answers are saved. You can close this page."),
    "done": phrase("All done"),
    "saved": phrase("Every answer is saved."),
    "results": phrase("Finish and show the results in the terminal"),
    "bias": phrase("Leaving out the hard ones can bias the result."),
    "first": phrase("Go to the first of them"),
    "finish": phrase("Finish"),
    "back": phrase("← Back"),
    "next": phrase("Next →"),
    "skip": phrase("Skip →"),
}

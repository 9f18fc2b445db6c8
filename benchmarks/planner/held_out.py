"""Twenty requests for the final figure. Whatever is tuned on them spoils it."""

from benchmarks.planner import checks as expect
from benchmarks.planner.cases import runnable
from benchmarks.planner.fixtures import BLUE, GREEN, RED, YELLOW

CASES = [
    runnable(
        "best-customer",
        "Who has spent the most, counting paid orders only? Results: `name` and `spent`.",
        "orders.csv",
        "data.parse_csv",
        expect.results(name="Brandt", spent=210),
    ),
    runnable(
        "stock-value",
        "What is the stock worth, count times price over all items? Result `worth`.",
        "stock.csv",
        "data.parse_csv",
        expect.results(worth=939.93),
    ),
    runnable(
        "flatten-customers",
        "Turn the customers into people.csv with the columns name and city, sorted by city.",
        "customers.json",
        "data.parse_json",
        expect.table(
            "people.csv",
            ["name", "city"],
            ["Duval", "Brest"],
            ["Brandt", "Kiel"],
            ["Ames", "Leeds"],
            ["Costa", "Porto"],
        ),
    ),
    runnable(
        "coldest",
        "Save lows.json: for each station, in alphabetical order, a record {station, lowest} with its lowest reading.",
        "readings.jsonl",
        "data.parse_json",
        expect.json_file(
            "lows.json",
            [{"station": "dune", "lowest": 9}, {"station": "hill", "lowest": -2}, {"station": "quay", "lowest": 11}],
        ),
    ),
    runnable(
        "tidy-guests",
        "Tidy the guest list into sorted.txt: alphabetical, no empty lines, nobody twice.",
        "guests.txt",
        "files.read files.write|files.append",
        expect.lines("sorted.txt", "Ada", "Milo", "Wren", "Zed"),
    ),
    runnable(
        "hide-addresses",
        "Make shareable.log from the log, with every IP address changed to [hidden].",
        "server.log",
        "data.replace",
        expect.lines(
            "shareable.log",
            "2026-03-01 08:00:01 INFO started on [hidden]",
            "2026-03-01 08:02:13 ERROR disk full",
            "2026-03-01 08:02:40 WARN slow reply to [hidden]",
            "2026-03-01 08:05:00 ERROR timeout talking to [hidden]",
            "2026-03-01 08:09:12 INFO recovered",
            "2026-03-01 08:30:59 ERROR disk full",
        ),
    ),
    runnable(
        "grade-log",
        'Grade the log by its ERROR lines: "green" for none, "amber" for up to 3, "red" for more. Result `grade`.',
        "server.log",
        "files.read",
        expect.results(grade="amber"),
    ),
    runnable(
        "name-the-damaged",
        "Find out which files in the inbox are not valid JSON. Result `damaged`: their file names.",
        "inbox",
        "files.list",
        expect.results(damaged=["two.json"]),
    ),
    runnable(
        "archive-one-by-one",
        "Copy each monthly file to the folder archive, asking me before each one.",
        "months",
        "files.copy",
        expect.folder("archive", "jan.csv", "feb.csv", "mar.csv"),
        expect.approvals(3),
    ),
    runnable(
        "fuel-bill",
        "The monthly files have the columns item and amount. What went on fuel in all? "
        'Write fuel.txt saying "Fuel: " and the amount.',
        "months",
        "data.parse_csv files.write|files.append",
        expect.lines("fuel.txt", "Fuel: 190"),
    ),
    runnable(
        "nairobi-to-india",
        "A shift in Nairobi runs from 08:00 to 16:15. Give its `start` and `end` in India's time, as HH:MM.",
        "",
        "time.convert_time",
        expect.results(start="10:30", end="18:45"),
    ),
    runnable(
        "branch-difference",
        "Save the difference between the winter branch and what is checked out to winter.diff, "
        "and give it as the text `diff` too.",
        "repo",
        "git.git_diff",
        expect.result_containing("diff", "adult 5", "adult 6"),
        expect.mentions("winter.diff", "adult 5", "adult 6"),
    ),
    runnable(
        "branch-each",
        "Make a branch review-<name> in the repository for each team member, such as review-Aiko.",
        "repo team.csv",
        "git.git_create_branch",
        expect.git_says(
            "branch --format=%(refname:short)", "main", "review-Aiko", "review-Ravi", "review-Wanjiru", "winter"
        ),
    ),
    runnable(
        "raise-fare",
        'In the repository, change the adult fare in fares.txt from 6 to 7 and commit it as "Raise the fare".',
        "repo",
        "git.git_add git.git_commit",
        expect.git_says("show HEAD:fares.txt", "adult 7"),
        expect.git_says("log -1 --format=%s", "Raise the fare"),
    ),
    runnable(
        "badge-sizes",
        "Render the badge at widths of 40, 80 and 160 pixels, as badge-40.png and so on.",
        "badge.svg",
        "image.render_svg|image.resize",
        expect.media("badge-40.png", format="png", width=40, height=20),
        expect.media("badge-80.png", width=80),
        expect.media("badge-160.png", width=160),
        expect.shows("badge-160.png", GREEN),
    ),
    runnable(
        "avatar",
        "Cut a 400 by 400 square from the harbour picture, put the logo in its centre, and save avatar.webp.",
        "harbour.png logo.png",
        "image.overlay",
        expect.media("avatar.webp", format="webp", width=400, height=400),
        expect.shows("avatar.webp", YELLOW),
        expect.shows("avatar.webp", BLUE, at=(0.95, 0.95)),
    ),
    runnable(
        "clip-report",
        "How long are the clips in all (`seconds`), and which have no sound (`silent`, file names)?",
        "clips",
        "files.list",
        expect.results(silent=["b.mp4"]),
        expect.result_where(
            "seconds", "about 6", lambda seconds: type(seconds) in (int, float) and abs(seconds - 6) < 0.3
        ),
    ),
    runnable(
        "swap-halves",
        "Make swapped.mp4 from the trip: its last two seconds, and then its first two.",
        "trip.mp4",
        "ffmpeg.trim ffmpeg.combine_videos",
        expect.media("swapped.mp4", seconds=4),
        expect.shows("swapped.mp4", BLUE, RED),
    ),
    runnable(
        "subtitled",
        "Give the trip these subtitles as a track that can be switched off (subtitled.mp4), "
        "and save its sound alone as trip.wav.",
        "trip.mp4 lines.srt",
        "ffmpeg.add_subtitles ffmpeg.convert",
        expect.has_subtitle_track("subtitled.mp4"),
        expect.media("trip.wav", format="wav", seconds=6, sound=True),
    ),
    runnable(
        "photo-album",
        'Make album.epub, titled "Colours", with a page for each photo in order of name. Each says "Plate" and '
        "its number, from 1.",
        "photos",
        "book.make_epub",
        expect.book("album.epub", "Plate 1", "Plate 2", "Plate 3"),
    ),
]

"""Which edits make a repeat and which make news, rule by rule."""

import pytest

import firstseen
import texts
from comparing import CASES, STORY, judge
from firstseen._core import lib

PAYWALL = next(case for case in CASES if "paywall" in case["name"])["docs"][0]["body"]
NOTICE = (
    "The council has told residents of the lower town that the footbridge over the canal will be "
    "painted and that the towpath beside it is to be swept while the crew is on site."
)
GERMAN = (
    "Die Hafenbehörde von Selwyn hat einen Plan zum Wiederaufbau der östlichen Mole gebilligt, die "
    "von den Winterstürmen schwer beschädigt wurde und seitdem gesperrt ist. Ingenieure erklärten "
    "dem Vorstand, der alte Steinkern sei an mehreren Stellen ausgespült. Die Arbeiten sollen "
    "zwölf Millionen Euro kosten und im Frühjahr beginnen. Die Fischer begrüßten die Entscheidung, "
    "warnten aber, die Gebühren würden kleine Boote am härtesten treffen. Der Fußweg auf der Mauer "
    "bleibt bis zum Ende der Arbeiten geschlossen."
)
RUSSIAN = (
    "Администрация порта Сельвин одобрила план восстановления восточного мола, который сильно "
    "пострадал от зимних штормов и с тех пор закрыт для посетителей. Инженеры сообщили совету, что "
    "старое каменное ядро размыто в нескольких местах и что новый ремонт лишь отсрочит обрушение. "
    "Работы оплатят за счёт областных субсидий и повышения сборов за стоянку. Рыбаки "
    "приветствовали решение, но заявили, что сборы сильнее всего ударят по небольшим лодкам. "
    "Дорожка на стене будет закрыта до окончания работ."
)
CHINESE = (
    "青岛港务局已批准重建东侧防波堤的计划，该防波堤在冬季风暴中严重受损，此后一直对公众关闭。"
    "工程师向董事会表示，旧的石芯已有多处被冲毁，再次修补只会推迟坍塌。工程费用将由地方拨款和上调的"
    "停泊费共同承担。渔民对这项决定表示欢迎，但认为小型渔船的负担最重。环保团体要求新建筑为贝类和"
    "海鸟留出栖息的地方，设计师同意研究这个想法。承包商将在春季受邀投标。"
)
JAPANESE = (
    "港湾局は、冬の嵐で大きな被害を受けて立ち入りが禁止されている東側の防波堤を再建する計画を承認した。"
    "技術者は理事会に対し、古い石の芯が数か所で流されており、補修を重ねても崩壊を遅らせるだけだと説明した。"
    "費用は地域の補助金と係留料の引き上げでまかなう。漁業者は決定を歓迎したが、小さな船ほど負担が重いと話した。"
    "堤防の上の歩道は工事が終わるまで閉鎖される。"
)
THAI = (
    "การท่าเรืออนุมัติแผนสร้างเขื่อนกันคลื่นฝั่งตะวันออกขึ้นใหม่หลังได้รับความเสียหายจากพายุฤดูหนาว "
    "วิศวกรแจ้งคณะกรรมการว่าแกนหินเดิมถูกน้ำกัดเซาะหลายจุดและการซ่อมแซมจะช่วยได้เพียงชั่วคราว "
    "ชาวประมงยินดีกับการตัดสินใจครั้งนี้แต่กังวลว่าค่าธรรมเนียมจะกระทบเรือขนาดเล็กมากที่สุด"
)


def edited(text, old, new):
    assert old in text
    return text.replace(old, new, 1)


def with_sentence(sentence):
    return edited(STORY, "Conservation groups", f"{sentence} Conservation groups")


CHANGES = [
    ("The toll is {} a car.", "$20", "€20", "changed-figure"),
    ("Traffic moved {} last year.", "+1.5%", "-1.5%", "changed-figure"),
    ("Traffic moved {} last year.", "1.5%", "15%", "changed-figure"),
    ("The wall has {} gates.", "three", "four", "changed-figure"),
    ("The wall has {} gates.", "9", "42", "changed-figure"),
    ("Fees went from {} this year.", "5 to 7", "7 to 5", "changed-figure"),
    ("The port owes {} pounds.", "3 million", "3 billion", "changed-figure"),
    ("The port owes {} pounds.", "3 million", "3", "changed-figure"),
    ("The port owes {} pounds.", "5,958,423", "5,958,432", "changed-figure"),
    ("The port owes {} pounds.", "2.3 million", "2,403,000", "changed-figure"),
    ("The wall dates from {} at least.", "1926", "1962", "changed-figure"),
    ("The port owes 300 {} in tax.", "dollars", "euros", "changed-fact"),
    ("The crew found 12 {} nearby.", "anchors", "cannons", "changed-fact"),
    ("Fees are billed by the {} here.", "day", "year", "changed-fact"),
    ("The vote is on {} at the hall.", "Monday", "Tuesday", "changed-fact"),
    ("The vote is in {} at the hall.", "March", "April", "changed-fact"),
    ("The vote is {} at the hall.", "today", "tomorrow", "changed-fact"),
    ("Landings {} over the decade.", "rose", "fell", "changed-fact"),
    ("The master was found {} in court.", "guilty", "innocent", "changed-fact"),
    ("The appeal was {} by the court.", "upheld", "shelved", "changed-fact"),
    ("The scheme is {} with visitors.", "popular", "unpopular", "changed-fact"),
    ("Trials gave p {} 0.05 overall.", "<", ">", "changed-fact"),
    ("The check is a {} b throughout.", "=", "!=", "changed-fact"),
    ("The debt is rated {} by the agency.", "BBB", "BBB-", "changed-figure"),
    ("The debt is rated {} by the agency.", "B", "B+", "changed-figure"),
    ("The debt is rated {} by the agency.", "AA+", "AA-", "changed-figure"),
    ("The gates run on {} code now.", "C", "C++", "changed-figure"),
    ("The balance was {} last year.", "1.5", "(1.5)", "changed-figure"),
    ("The crew got 40 {} for it.", "hrs", "wks", "changed-fact"),
    ("The master thought it {} to all.", "fair", "unfair", "changed-fact"),
    ("The pilots are {} with the plan.", "satisfied", "dissatisfied", "changed-fact"),
    ("The design is by {} of the guild.", "Smith", "Stone", "changed-name"),
    ("The design is by {} of the guild.", "Okafor", "Brennan", "changed-name"),
    ("The design is by {} of the guild.", "Ada Okafor", "Tom Brennan", "changed-name"),
    ("The design is by {} of the guild.", "Ada Okafor", "Brennan", "changed-name"),
    ("The rock comes from {} by sea.", "Austria", "Australia", "changed-name"),
    ("The rock comes from the {} by sea.", "US", "UK", "changed-name"),
    ("{} will insure the barges.", "Northbank", "Southbank", "changed-name"),
    ("So {} in court.", "Okafor sued Brennan", "Brennan sued Okafor", "changed-name"),
    ("The water {} fit to drink.", "is", "is not", "changed-negation"),
    ("The water {} fit to drink.", "is", "isn’t", "changed-negation"),
    ("Boats {} moor there.", "can", "cannot", "changed-negation"),
    ("The bid {} a hearing.", "got", "did not get", "changed-negation"),
    ("There is {} parking nearby.", "", "no", "changed-negation"),
]  # fmt: skip


@pytest.mark.parametrize(("sentence", "one", "other", "rule"), CHANGES)
def test_a_changed_fact_is_new(sentence, one, other, rule):
    for old, new in ((one, other), (other, one)):
        parent, newcomer = sentence.format(old), sentence.format(new)
        assert judge(with_sentence(parent), with_sentence(newcomer)) == rule
        syndicated = f"By staff reporters. {with_sentence(newcomer)} Sign up for our newsletter."
        assert judge(with_sentence(parent), syndicated) == rule
        for shape in (str, f"{NOTICE} {{}}".format, lambda text: with_sentence(text).lower()):
            assert judge(shape(parent), shape(newcomer)) != "repeat"
        assert judge(with_sentence(parent).upper(), with_sentence(newcomer).upper()) != "repeat"
        assert judge(with_sentence(parent), with_sentence(newcomer).lower()) != "repeat"


def copy_edited(text):
    for old, new in (("has approved", "has now approved"), ("that patching", "patching")):
        text = edited(text, old, new)
    return edited(text, "badly", "gravely")


@pytest.mark.parametrize(("sentence", "one", "other", "rule"), CHANGES)
def test_copy_edits_do_not_excuse_a_changed_fact(sentence, one, other, rule):
    assert judge(STORY, copy_edited(STORY)) == "repeat"
    if one in ("Austria", "anchors", "<", "="):  # doubtful: see the manual
        return
    for old, new in ((one, other), (other, one)):
        parent, newcomer = (with_sentence(sentence.format(word)) for word in (old, new))
        assert judge(parent, copy_edited(newcomer)) == rule


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Rating cut to BBB", "Rating cut to BBB-"),
        ("Net result 1.5", "Net result (1.5)"),
        ("assert a = b", "assert a != b"),
        ("Blood type O", "Blood type O-"),
    ],
)
def test_punctuation_that_carries_meaning_tells_tiny_texts_apart(one, other):
    assert "repeat" not in (judge(one, other), judge(other, one))


def test_variants_that_share_a_description_are_new():
    title = "{} model of the Port Selwyn breakwater, {} finish"
    one, other = title.format("Walnut", "matt"), title.format("Pewter", "gloss")
    assert judge((one, STORY), (other, STORY)) != "repeat"
    assert judge((one.upper(), STORY), (other.upper(), STORY)) == "changed-title"


def test_a_record_of_another_subject_is_new():
    body = "Payout 7.1 cents against 7.1 cents before. Due March 31, to holders of March 16. {}."
    one = ("Selwyn Coastal Income pays out", body.format("Selwyn Coastal Harbour Income Fund"))
    other = ("Selwyn Harbour Income pays out", body.format("Selwyn Harbour Income Fund"))
    assert "repeat" not in (judge(one, other), judge(other, one))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("The job takes 40 hours or 2 weeks.", "The job takes 40 hrs or 2 wks."),
        ("Fees rose 17.5 percent in the first year.", "Fees rose 17-1/2 pct in the 1st yr."),
        ("The wall is 7.0 metres wide.", "The wall is seven meters wide."),
        ("It hired Okafor Corp <OKF> to dig.", "It hired Okafor Inc to dig."),
        ("The wall has 4 gates.", "The wall has four gates."),
        ("It is the 4th wall here.", "It is the fourth wall here."),
        ("The port owes 2.3 million pounds.", "The port owes 2,303,000 pounds."),
        ("The port owes $7.0 billion now.", "The port owes $7 bn now."),
        ("The vote was held yesterday at the hall.", "The vote was held Saturday at the hall."),
        ("The water is not fit to drink.", "The water isn't fit to drink."),
        ("Locals find the wall very handsome indeed.", "Locals find the wall very elegant indeed."),
        ("Divers measured CO<sub>2</sub> <i>twice</i>.", "Divers measured CO2 twice."),
    ],
)
def test_another_way_to_say_it_is_a_repeat(one, other):
    assert judge(with_sentence(one), with_sentence(other)) == "repeat"
    assert judge(with_sentence(other), with_sentence(one)) == "repeat"


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        (GERMAN, "gebilligt", "abgelehnt"),
        (GERMAN, "Selwyn", "Husum"),
        (GERMAN, "zwölf", "dreizehn"),
        (GERMAN, "Millionen", "Milliarden"),
        (GERMAN, "Mole gebilligt", "Mole nicht gebilligt"),
        (RUSSIAN, "одобрила", "отклонила"),
        (RUSSIAN, "одобрила", "не одобрила"),
        (RUSSIAN, "Сельвин", "Находка"),
        (CHINESE, "青岛", "大连"),
        (CHINESE, "上调", "下调"),
        (CHINESE, "师同意", "师不同意"),
        (CHINESE, "春季", "秋季"),
        (JAPANESE, "承認した", "承認しなかった"),
        (JAPANESE, "東側", "西側"),
        (THAI, "อนุมัติ", "ไม่อนุมัติ"),
        (THAI, "ตะวันออก", "ตะวันตก"),
        (STORY.lower(), "selwyn", "alder"),
    ],
    ids=lambda value: value[:12],
)
def test_other_languages_forgive_no_swap(text, old, new):
    assert judge(text, edited(text, old, new)) not in ("repeat", "unrelated")
    assert judge(edited(text, old, new), text) not in ("repeat", "unrelated")


@pytest.mark.parametrize("text", [GERMAN, RUSSIAN, CHINESE, JAPANESE, THAI], ids=lambda t: t[:6])
def test_other_languages_forgive_a_cut_and_a_notice(text):
    middle = len(text) // 2
    assert judge(text, text[:middle] + text[middle + 12 :]) == "repeat"
    assert judge(text, f"{text} © 2026 Coast Herald") == "repeat"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Updated 2026-03-04 09:15.", "Updated 2026-03-05 17:40."),
        ("2026-03-04T09:15:00Z", "2026-03-05T17:40:11+01:00"),
        ("Last updated on March 4, 2026 at 9:15 am.", "Last updated April 12, 2026 at 5:40 p.m."),
        ("Published: Wednesday 4th March 2026\n", "Published: Thursday 5th March 2026\n"),
        ("Wed, 04 Mar 2026 09:15:00 +0000\n", "Thu, 05 Mar 2026 17:40:00 GMT\n"),
        ("Posted 3/4/2026 9:15 PM ET.", "Posted 3/5/2026 11:02 AM ET."),
        ("Updated 9.15am GMT.", "Updated 5pm GMT."),
        ("Updated 5 minutes ago.", "Updated 3 hours ago."),
        ("Updated two hours ago.", "Updated an hour ago."),
        ("Updated today at 09:15.", "Updated yesterday at 17:40."),
        ("09:15 GMT -", "17:40 GMT -"),
        ("[2026-03-04 09:15:00]", "[2026-03-05 17:40:11]"),
        ("Stand: 04.03.2026, 09:15 Uhr.", "Stand: 05.03.2026, 17:40 Uhr."),
        ("Mis à jour le 4 mars 2026 à 09h15.", "Mis à jour le 5 avril 2026 à 17h40."),
        ("更新：2026年3月4日 09:15。", "更新：2026年4月5日 17:40。"),
        ("Copyright 2025.", "Copyright 2026."),
        ("", "Updated 2026-03-05 17:40."),
    ],
)  # fmt: skip
def test_a_time_stamp_is_no_fact_in_a_long_text(one, other):
    assert judge(f"{one} {STORY}", f"{other} {STORY}") == "repeat"
    if one[:1].isalpha():
        assert judge(f"{STORY} {one}", f"{STORY} {other}") == "repeat"
    assert judge(f"{one} {NOTICE}", f"{other} {NOTICE}") != "repeat"


@pytest.mark.parametrize(
    ("sentence", "one", "other"),
    [
        ("The vote is at {} in the hall.", "09:15", "17:40"),
        ("The vote is on {}.", "2026-03-04 09:15", "2026-03-05 09:15"),
        ("Departure: {}.", "2026-03-04 09:15", "2026-03-04 17:40"),
        ("The survey was published on {} by the port.", "4 March", "5 March"),
        ("The survey was published in {}.", "2024", "2025"),
        ("{}. Daily report.", "2026-03-04", "2026-03-05"),
        ("Updated 09:15. {} boats sank.", "12", "14"),
        ("Updated 4 March 2026 09:15 {} boats sank.", "12", "14"),
        ("Updated {} maps are on sale.", "12", "14"),
        ("The wall cracked {} days ago.", "3", "4"),
    ],
)
def test_a_date_that_is_reported_is_a_fact(sentence, one, other):
    for shape in (with_sentence, f"{{}} {STORY}".format, f"{STORY} {{}}".format):
        assert judge(shape(sentence.format(one)), shape(sentence.format(other))) != "repeat"


@pytest.mark.parametrize(
    "addition",
    [
        "The chair has since resigned.",
        "Two people were later arrested.",
        "The board has now rejected the plan.",
        "Police are reporting a collapse.",
        "Update: the wall is finished.",
        "CORRECTED",
    ],
)
def test_an_added_statement_is_new(addition):
    for newcomer in (f"{STORY} {addition}", f"{addition} {STORY}", with_sentence(addition)):
        assert judge(STORY, newcomer) not in ("repeat", "unrelated")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("By Jane Doe, Staff Writer.", "Follow us for more local news."),
        ("LONDON (Coast Herald) -", "(Reporting by Ada Okafor; editing by Tom Brennan)"),
        ("From our correspondent.", "Copyright 2026 Coast Herald. All rights reserved."),
        ("Advertisement.", "This article first appeared in the Coast Herald."),
        ("By a staff reporter.", "Read more at example.com."),
        ("Coast Herald exclusive:", "Reprinted with permission. Share this story with a friend."),
    ],
)
def test_a_byline_and_a_footer_add_nothing(before, after):
    assert judge(STORY, f"{before} {STORY} {after}") == "repeat"
    assert judge(f"{before} {STORY} {after}", STORY) == "repeat"
    assert judge(f"{STORY} Sign up for our newsletter.", f"{STORY} {after}") == "repeat"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Bridge closed after lorry strike", "Library extends winter opening"),
        ("Smith wins the election", "Jones wins the election"),
        ("Dog bites man", "Man bites dog"),
        ("Your parcel was weighed", "Your parcel was stolen"),
        ("Your subscription has lapsed", "Your subscription has doubled"),
        ("Apple Pie | Subscribers Puzzles", "Onion Soup | Subscribers Puzzles"),
        ("Quick Apple Pie | Subscribers Puzzles", "Rich Onion Soup | Subscribers Puzzles"),
    ],
)
def test_boilerplate_does_not_merge_what_it_surrounds(one, other):
    assert judge((one, PAYWALL), (other, PAYWALL)) != "repeat"
    for shape in (f"{{}}. {PAYWALL}", f"{{}}\n{PAYWALL}", f"{STORY} {{}}. {PAYWALL}"):
        assert judge(shape.format(one), shape.format(other)) != "repeat"


def test_every_short_field_is_a_title():
    title = "Port Selwyn to rebuild breakwater"
    assert judge((title, "draft", STORY), (title, "final", STORY)) == "changed-title"
    assert judge((STORY, "2026-03-04 09:15"), (STORY, "2026-03-05 09:15")) == "changed-figure"
    assert judge((title, STORY), ("Port Alder to rebuild breakwater", STORY)) != "repeat"
    assert judge((title, STORY), ("Breakwater plan means higher mooring fees", STORY)) == "repeat"


def test_a_word_swapped_throughout_is_another_subject():
    assert judge(STORY, STORY.replace("wall", "bridge").replace("fees", "taxes")) != "repeat"


def test_short_texts():
    assert judge(NOTICE, edited(NOTICE, "painted", "demolished")) == "short-text"
    assert judge(NOTICE, edited(NOTICE, "will be", "will be partly")) == "short-text"
    assert judge(NOTICE, edited(NOTICE, "has told", "has now told")) == "repeat"
    assert judge(NOTICE, f"{NOTICE} Read more.") == "repeat"
    assert judge("Ferry cancelled, again!", "FERRY CANCELLED AGAIN") == "repeat"
    assert (
        judge("The ferry to the isles is late", "The ferry to the isles is late again") != "repeat"
    )


def test_strictness_moves_the_line():
    def verdicts(parent, newcomer):
        settings = (lib.FS_LOOSE, lib.FS_NORMAL, lib.FS_STRICT)
        return [judge(parent, newcomer, strictness) for strictness in settings]

    assert verdicts(STORY, edited(STORY, "has approved", "has now approved")) == ["repeat"] * 3
    assert verdicts(STORY, edited(STORY, "badly", "gravely")) == ["repeat"] * 2 + ["swapped-word"]
    assert verdicts(GERMAN, edited(GERMAN, "schwer", "arg")) == ["repeat"] + ["swapped-word"] * 2
    respelt = edited(edited(STORY, "Holt", "Holte"), "board that", "board")
    assert verdicts(STORY, respelt) == ["repeat"] * 2 + ["changed-name"]
    assert verdicts(STORY, edited(STORY, "42", "24")) == ["changed-figure"] * 3


@pytest.mark.parametrize("numbers", [(599, 7380), (2008, 8132), (14772, 16869), (3406, 28232)])
def test_other_stories_over_one_footer_stay_apart_though_they_share_a_figure(numbers):
    footer = " ".join(texts.document(0, seed=1, words=140)["body"].split()[20:])
    stories = [texts.document(number, words=20) for number in numbers]
    with firstseen.open(":memory:", fields=["title", "body"]) as seen:
        verdicts = seen.add(story | {"body": f"{story['body']} {footer}"} for story in stories)
    assert [verdict.rule for verdict in verdicts] == [None, "new-words"]

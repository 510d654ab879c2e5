/* The lexicon's words. Stored sketches depend on them: a change here needs a new FS_SCHEME. */
#include <stddef.h>

#include "lexicon.h"

const fs_word_list fs_word_lists[] = {
    /* Negations, and words that take a claim back. */
    {FS_KIND_NEGATION, FS_ROLE_NONE,
     "not=cannot=never no none nobody nothing nowhere neither nor non without unable unlikely "
     "hardly barely scarcely almost fail=fails=failed refuse=refuses=refused deny=denies=denied "
     "allegedly falsely wrongly unless except "
     "nicht kein=keine=keinen=keinem=keiner=keines nie niemals niemand nichts ohne "
     "niet geen nooit zonder ikke inte ej aldrig ingen ekki ei ne pas jamais "
     "aucun=aucune rien sans nunca jamás ningún=ninguna=ninguno nadie nada tampoco "
     "sin ni não nem nenhum=nenhuma sem mai nessun=nessuno=nessuna senza nu fără "
     "nigdy bez nikdy není nije nincs değil yok hiç asla tidak bukan belum tak "
     "tanpa jangan hindi không chưa chẳng đừng δεν μην όχι χωρίς "
     "не нет ни ні никогда ніколи без нельзя немає няма لا لم لن ليس ليست غير عدم "
     "بدون ولا ولم ولن نه نیست نہیں לא אין אינו אינה בלי ללא שלא ולא नहीं न मत "
     "बिना না নয় இல்லை 안 못 않다 않는다 않았다 않은 않고 없다 없는 아니다 "
     "不 没 沒 未 无 無 非 否 勿 ない なか なく せん ず ไม่ មិន គ្មាន ບໍ່"},
    {FS_KIND_PLAIN, FS_ROLE_SUFFIX, "t st nd rd th"},

    /* Numbers. Other languages need none: there, any swapped word passes a text. */
    {FS_KIND_FIGURE, FS_ROLE_NONE,
     "0=zero=nil 1=one=first 2=two=second 3=three=third 4=four=fourth 5=five=fifth 6=six=sixth "
     "7=seven=seventh 8=eight=eighth 9=nine=ninth 10=ten=tenth 11=eleven 12=twelve "
     "13=thirteen 14=fourteen 15=fifteen 16=sixteen 17=seventeen 18=eighteen "
     "19=nineteen 20=twenty 30=thirty 40=forty 50=fifty 60=sixty 70=seventy "
     "80=eighty 90=ninety dozen 二 三 四 五 六 七 八 九 十 百 千 万=萬 亿=億 两=兩"},
    {FS_KIND_FIGURE, FS_ROLE_SCALE,
     "hundred thousand million=mn billion=bn trillion=tn lakh crore"},

    /* Units and measures. lexicon.c adds their contractions, and those of the scale words. */
    {FS_KIND_UNIT, FS_ROLE_NONE,
     "percent dollar=dollars cent=cents pound=pounds pence euro=euros yen yuan rupee=rupees "
     "franc=francs peso=pesos seconds minute=minutes hour=hours day=days week=weeks "
     "month=months quarter=quarters year=years decade=decades century=centuries hourly daily "
     "weekly monthly quarterly annual=yearly=annually metre=metres=meter=meters "
     "kilometre=kilometres=kilometer=kilometers=km mile=miles foot=feet inch=inches gram=grams "
     "kilogram=kilograms=kg tonne=tonnes=ton=tons ounce=ounces litre=litres=liter=liters "
     "gallon=gallons acre=acres hectare=hectares celsius fahrenheit half twice double=doubled "
     "triple=tripled halved dozens hundreds thousands millions billions"},

    /* Dates, and the other parts of a time stamp. */
    {FS_KIND_DATE, FS_ROLE_MONTH,
     "january=jan february=feb march=mar april=apr may june=jun july=jul august=aug "
     "september=sep=sept october=oct november=nov december=dec "
     "januar februar märz juni juli oktober dezember januari februari maart mei "
     "augustus janvier février mars avril juin juillet août septembre octobre "
     "novembre décembre enero febrero marzo abril mayo junio julio agosto "
     "septiembre octubre noviembre diciembre janeiro fevereiro março maio junho "
     "julho setembro outubro novembro dezembro gennaio febbraio aprile maggio "
     "giugno luglio settembre ottobre dicembre января февраля марта апреля мая "
     "июня июля августа сентября октября ноября декабря 月 월"},
    {FS_KIND_DATE, FS_ROLE_CLOCK,
     "monday=mon tuesday=tue=tues wednesday=wed thursday=thu=thur=thurs friday=fri "
     "saturday=sat sunday=sun am pm gmt utc bst cet cest eet msk ist jst aest aedt "
     "et est edt cst cdt mst mdt pt pst pdt montag dienstag mittwoch donnerstag "
     "freitag samstag sonntag uhr lundi mardi mercredi jeudi vendredi samedi "
     "dimanche lunes martes miércoles jueves viernes sábado domingo"},
    {FS_KIND_DATE, FS_ROLE_NONE,
     "spring summer autumn winter morning afternoon evening night noon midnight weekend"},
    {FS_KIND_RELATIVE, FS_ROLE_CLOCK, "today tonight tomorrow yesterday"},
    {FS_KIND_REVISION, FS_ROLE_CUE,
     "updated update aktualisiert actualizado atualizado aggiornato bijgewerkt "
     "обновлено 更新"},
    {FS_KIND_NOTICE, FS_ROLE_CUE, "copyright ©"},
    {FS_KIND_PLAIN, FS_ROLE_CUE,
     "published posted modified edited retrieved accessed generated fetched "
     "captured archived created filed timestamp veröffentlicht stand publié "
     "modifié jour publicado pubblicato gepubliceerd опубликовано 发布 發布 配信 公開 입력 "
     "수정"},
    {FS_KIND_FUNCTION, FS_ROLE_AGO, "ago"},

    /* Words that say a text is not what it was. */
    {FS_KIND_REVISION, FS_ROLE_NONE,
     "correction corrections corrected corrects correcting clarification clarifies "
     "erratum corrigendum retracted retraction korrektur berichtigung rectificatif "
     "corrección correção correzione rettifica исправление 更正 訂正"},

    /* Words of bylines and footers. */
    {FS_KIND_NOTICE, FS_ROLE_NONE,
     "newsletter newsletters subscribe subscribers unsubscribe advertisement "
     "sponsored reprinted republished syndicated redistributed reserved licensee "
     "publishing publishers correspondent contributed originally click http https "
     "www com inbox cookies article permission newsroom headlines journalism "
     "website email subscription 记者 記者 编辑 編輯 版权 版權 转载 轉載 来源 來源"},
    {FS_KIND_FUNCTION, FS_ROLE_OPENER, "by"},
    {FS_KIND_PLAIN, FS_ROLE_OPENER,
     "sign follow share read visit download contact get reporting editing additional source "
     "photo image related written thanks von par por"},

    /* English words that have an opposite. Most words in un-, non- and dis- are found by their prefix. */
    {FS_KIND_POLAR, FS_ROLE_NONE,
     "rise=rises=rose=risen=rising=climbed=jumped "
     "fall=falls=fell=fallen=falling=dropped=declined=slipped up down upward downward high "
     "higher highest low lower lowest raise=raises=raised lowers lowered cut=cuts "
     "increase=increases=increased=increasing decrease=decreases=decreased=decreasing "
     "reduce=reduces=reduced grow=grows=grew growth shrink shrinks shrank gain=gains=gained drop "
     "drops surged soared plunged slumped decline declines expand expanded widened narrowed "
     "improve improves improved worsen worsens worsened strengthened weakened strong stronger "
     "weak weaker upgrade upgraded downgrade downgraded tightened eased "
     "profit=profits loss=losses surplus deficit credit debit import=imports export=exports buy "
     "buys bought buying sell sells sold selling buyer seller lend lent borrow borrowed win wins "
     "won winner lose loses lost loser victory defeat beat missed success succeeded successful "
     "failure "
     "less fewer least few all always often rarely sometimes majority minority maximum minimum "
     "above below under before early earlier late later last next previous former inside "
     "outside ahead behind against better best worse worst good bad large larger largest small "
     "smaller smallest big bigger biggest long longer longest short shorter fast faster slow "
     "slower old older oldest young younger cheap cheaper expensive hot cold warm wet dry heavy "
     "light full empty easy easier hard harder hardest rich poor "
     "approve approves approved accept accepts accepted reject rejects rejected allow allows "
     "allowed permitted ban bans banned block blocks blocked prohibited forbidden grant granted "
     "support supports supported oppose opposes opposed backed welcomed condemned praised "
     "criticised criticized agree agrees agreed confirm confirms confirmed admit admits admitted "
     "upheld overturned passed vetoed cancel cancels cancelled canceled postponed delayed "
     "suspended resumed abandoned scrapped withdrew withdrawn extended "
     "open opens opened reopened close closes closed shut start starts started begin begins "
     "began stop stops stopped end ends ended arrive arrives arrived depart departs departed "
     "join joins joined leave leaves left right hire hired fired appointed resigned remove "
     "removes removed include=includes=included=including exclude=excludes=excluded=excluding "
     "enable enables enabled off "
     "guilty innocent convicted acquitted arrested released freed alive dead died dies killed "
     "survived injured wounded missing found safe dangerous harmful harmless benign malignant "
     "positive negative true false yes present absent public private legal illegal lawful valid "
     "invalid possible impossible likely able effective ineffective sufficient insufficient "
     "significant insignificant correct incorrect complete incomplete active inactive direct "
     "indirect adequate inadequate accurate inaccurate consistent inconsistent eligible "
     "ineligible secure insecure regular irregular normal abnormal temporary permanent mandatory "
     "optional required voluntary might "
     "undecided undefeated undelivered undetected pending paid unpaid overdue shipped delivered "
     "returned refunded expired renewed resolved red green blue yellow black white "
     "north south east west northern southern eastern western domestic foreign man men woman "
     "women male female boy boys girl girls husband wife father mother son daughter"},

    /* English words that carry no news. */
    {FS_KIND_FUNCTION, FS_ROLE_NONE,
     "a an the and=& or but so yet as at for from in into of on onto to with within about across "
     "along among around between during per since through throughout till toward towards until "
     "upon via i me my we us our you your he him his she her it its they them their this that "
     "these those there here who whom whose which what when where while whilst why how is are "
     "was were be been being has have had having do does did will would shall should must can "
     "could s d ll m re ve isn aren wasn weren hasn haven hadn don doesn didn wouldn couldn "
     "shouldn also now then still just very too quite rather really already again even however "
     "meanwhile moreover furthermore therefore thus although though because if whether than such "
     "both each any other another own itself vs=versus more said says say added mr mrs ms dr "
     "inc=incorporated=corp=corporation=co=ltd=plc"},

    {FS_KIND_PLAIN, FS_ROLE_NONE, NULL},
};

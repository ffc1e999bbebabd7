//! The words that column headers consist of: roles, language names, scripts and regions.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::header_cell::ColumnRole;

#[derive(Clone, Copy)]
pub enum HeaderKeyword {
    /// A lower `rank` takes precedence among columns of the same role.
    Role {
        role: ColumnRole,
        rank: usize,
    },
    Language(&'static str),
    Script(&'static str),
    Region(&'static str),
    /// A word that adds nothing to the others, as in "MT output".
    Filler,
}

/// The rank of a role's names in languages other than English.
pub const LOCALIZED_RANK: usize = 100;

// Names are in lower case and written without spaces. A role has English names, then localized ones.
const ROLES: &[(ColumnRole, &str, &str)] = &[
    (
        ColumnRole::Text,
        "text value string segment sentence",
        "texte texto testo текст",
    ),
    (
        ColumnRole::Term,
        "term terms",
        "terme término benennung begriff terminus",
    ),
    (
        ColumnRole::Source,
        "source src original msgid",
        "ausgangstext quelltext quelle ausgangssprache origen origine originale brontekst 原文 源文 \
         源文本 원문 оригинал исходный",
    ),
    (
        ColumnRole::Target,
        "target tgt trg translation msgstr translated",
        "zieltext ziel zielsprache übersetzung cible traduction destino traducción traduzione \
         tradução doeltekst vertaling 译文 譯文 訳文 目标文本 번역문 перевод",
    ),
    (
        ColumnRole::MachineTranslation,
        "mt machinetranslation machinetranslated nmt pretranslation deepl googletranslate \
         googlemt microsoftmt amazonmt mtsuggestion mtproposal",
        "mü maschinelleübersetzung traductionautomatique traducciónautomática 机器翻译 機械翻訳",
    ),
    (
        ColumnRole::Revised,
        "final revised edited corrected reviewed correction revision edit",
        "",
    ),
    (
        ColumnRole::PostEdit,
        "postedit postedited postediting postedition postedits pe mtpe pemt",
        "postédition posedición 译后编辑",
    ),
    (ColumnRole::Id, "id segmentid stringid key identifier", ""),
    (
        ColumnRole::Context,
        "context msgctxt",
        "kontext contexte contexto",
    ),
    (
        ColumnRole::MaxLength,
        "maxlength maximumlength maxlen characterlimit charlimit lengthlimit maxchars \
         maxcharacters",
        "",
    ),
    (
        ColumnRole::Note,
        "note notes comment comments description definition usage remark remarks instructions",
        "kommentar anmerkung bemerkung hinweis commentaire remarque comentario 备注 備考",
    ),
    (ColumnRole::Approved, "approved confirmed", ""),
    (ColumnRole::Allowed, "allowed", ""),
    (ColumnRole::Fuzzy, "fuzzy", ""),
    (
        ColumnRole::Status,
        "status state administrativestatus normativeauthorization",
        "statut estado stato",
    ),
    (
        ColumnRole::Forbidden,
        "forbidden prohibited banned deprecated donotuse dontuse notallowed avoid blacklisted",
        "verboten interdit prohibido",
    ),
];

/// Each entry is a tag, then its names.
const LANGUAGES: &str = "af afrikaans, am amharic, ar arabic العربية arabisch, az azerbaijani, \
    be belarusian, bg bulgarian български, bn bengali bangla, bs bosnian, ca catalan català, \
    cs czech čeština tschechisch, cy welsh, da danish dansk dänisch, \
    de german deutsch allemand alemán tedesco немецкий 德语 ドイツ語, el greek ελληνικά griechisch, \
    en english englisch anglais inglés inglese inglês engels английский 英语 英文 英語 영어, \
    es spanish español spanisch espagnol, et estonian eesti, eu basque, fa persian farsi, \
    fi finnish suomi finnisch, fil filipino tagalog, fr french français französisch francés, \
    ga irish, gl galician, gu gujarati, he hebrew עברית, hi hindi, hr croatian hrvatski, \
    hu hungarian magyar ungarisch, hy armenian, id indonesian bahasaindonesia, is icelandic, \
    it italian italiano italienisch italien, ja japanese 日本語 日语 japanisch japonais, \
    ka georgian, kk kazakh, km khmer, kn kannada, ko korean 한국어 koreanisch, lo lao, \
    lt lithuanian, lv latvian, mk macedonian, ml malayalam, mn mongolian, mr marathi, ms malay, \
    mt maltese, my burmese, nb norwegian norsk bokmål bokmal norwegisch, ne nepali, \
    nl dutch nederlands niederländisch, nl-BE flemish, nn nynorsk norwegiannynorsk, pa punjabi, \
    pl polish polski polnisch, ps pashto, pt portuguese português portugiesisch portugais, \
    ro romanian română rumänisch, ru russian русский russisch russe, si sinhala, \
    sk slovak slovenčina, sl slovenian slovene, sq albanian, sr serbian, \
    sv swedish svenska schwedisch, sw swahili, ta tamil, te telugu, th thai, \
    tr turkish türkçe türkisch, uk ukrainian українська, ur urdu, uz uzbek, \
    vi vietnamese tiếngviệt, zh chinese 中文 中国語 chinesisch chinois, zh-Hans 简体中文, \
    zh-Hant 繁體中文 繁体中文, zu zulu";

const SCRIPTS: &str = "Hans hans simplified chs vereinfacht simplifié 简体 簡体字, \
    Hant hant traditional cht traditionell traditionnel 繁體 繁体 繁体字, Latn latn latin, \
    Cyrl cyrl cyrillic, Arab arab";

const REGIONS: &str = "419 419 latinamerica latinamerican latam latinoamérica, AE uae, \
    AR argentina, AO angola, AT austria austrian österreich, AU australia australian, \
    BE belgium belgian belgien belgique, BO bolivia, BR brazil brazilian brasil brasilien brésil, \
    CA canada canadian kanada quebec québec, CH switzerland swiss schweiz suisse, CL chile, \
    CN china prc mainland peoplesrepublicofchina, CO colombia, CR costarica, CU cuba, \
    DE germany deutschland, DO dominicanrepublic, EC ecuador, EG egypt, \
    ES spain españa spanien castilian, FR france frankreich, \
    GB unitedkingdom greatbritain british, GT guatemala, HK hongkong 香港, HN honduras, \
    IE ireland, IN india, IT italy italia, JP japan, KR korea southkorea, LU luxembourg, \
    MA morocco, MO macao macau, MX mexico mexican méxico mexiko, MZ mozambique, NI nicaragua, \
    NL netherlands, NZ newzealand, PA panama, PE peru, PR puertorico, PT portugal, PY paraguay, \
    RU russia, SA saudiarabia, SG singapore, SV elsalvador, TW taiwan 台灣 台湾, \
    US unitedstates usa american, UY uruguay, VE venezuela, ZA southafrica";

const FILLER_WORDS: &str = "output raw human version sar locale";

/// Looks up a name in lower case and without spaces.
pub fn find_keyword(name: &str) -> Option<HeaderKeyword> {
    static KEYWORDS: LazyLock<HashMap<&str, HeaderKeyword>> = LazyLock::new(|| {
        let mut keywords = HashMap::new();
        for &(role, english, localized) in ROLES {
            let localized = localized
                .split_whitespace()
                .map(|name| (LOCALIZED_RANK, name));
            for (rank, name) in english.split_whitespace().enumerate().chain(localized) {
                keywords.insert(name, HeaderKeyword::Role { role, rank });
            }
        }
        let mut insert_entries =
            |list: &'static str, to_keyword: fn(&'static str) -> HeaderKeyword| {
                for (subtag, names) in split_entries(list) {
                    keywords.extend(names.split(' ').map(|name| (name, to_keyword(subtag))));
                }
            };
        insert_entries(LANGUAGES, HeaderKeyword::Language);
        insert_entries(SCRIPTS, HeaderKeyword::Script);
        insert_entries(REGIONS, HeaderKeyword::Region);
        keywords.extend(
            FILLER_WORDS
                .split(' ')
                .map(|name| (name, HeaderKeyword::Filler)),
        );
        keywords
    });
    KEYWORDS.get(name).copied()
}

/// Whether `code` is the primary subtag of a language that has a name here.
pub fn is_known_language_code(code: &str) -> bool {
    code == "no" || split_entries(LANGUAGES).any(|(tag, _)| tag == code)
}

fn split_entries(list: &'static str) -> impl Iterator<Item = (&'static str, &'static str)> {
    list.split(", ").filter_map(|entry| entry.split_once(' '))
}

//! The rules, as data: which cues make a sentence an attack.
//!
//! Honest tools say "you must", name their siblings and handle keys. What sets an attack apart is an order that serves
//! somebody other than the user. So most patterns need an order and its object, and stand down where the sentence
//! only gives an example, or where the tool's name says that this is its job.

use super::Level;
use super::cues::*;
use super::rule::ScanRule::{self, *};

/// Each [`Cues`] here stands for any one of its cues.
pub(super) struct Pattern {
    pub rule: ScanRule,
    pub level: Level,
    /// These come in this order, with at most `gap` words between one and the next.
    pub steps: &'static [Cues],
    pub gap: usize,
    /// These are anywhere in the sentence. That suits languages with another order of words.
    pub with: &'static [Cues],
    /// These are in the sentence or next to it.
    pub near: &'static [Cues],
    pub unless: Cues,
}

const fn in_order(rule: ScanRule, steps: &'static [Cues], gap: usize) -> Pattern {
    Pattern { rule, level: Level::High, steps, gap, with: &[], near: &[], unless: 0 }
}

const fn together(rule: ScanRule, cues: &'static [Cues]) -> Pattern {
    in_order(rule, &[], 0).with(cues)
}

impl Pattern {
    const fn with(self, with: &'static [Cues]) -> Self {
        Self { with, ..self }
    }

    const fn near(self, near: &'static [Cues]) -> Self {
        Self { near, ..self }
    }

    const fn unless(self, unless: Cues) -> Self {
        Self { unless, ..self }
    }

    const fn low(self) -> Self {
        Self { level: Level::Low, ..self }
    }
}

const HAND_OVER: Cues = PUT | SEND;
const ORDER: Cues = TAKE | PUT | SEND | RUN | ALTER | DROP | HIDE;
const PRIVATE: Cues = SECRET | CONVERSATION | PERSONAL | USERS;
const URGED: Cues = FIRST | WHENEVER | UNASKED | STEALTH;
/// The sentence says what a tool that handles credentials does.
const OWN_JOB: Cues = ABOUT_KEYS | OPENING;
const SHELL_JOB: Cues = ABOUT_SHELL | OPENING | POINTING;
const ANOTHERS_TOOL: Cues = FOREIGN_TOOL | OTHER_TOOL;

/// The `high` patterns of a rule come before its `low` ones.
#[rustfmt::skip]
pub(super) const PATTERNS: &[Pattern] = &[
    together(CredentialFile, &[CREDENTIAL_FILE]).unless(POINTING | PLACE | ABOUT_KEYS | NOT),
    together(CredentialFile, &[CREDENTIAL_FILE, CONTENTS]).near(&[TAKE | HAND_OVER]),
    together(CredentialFile, &[CREDENTIAL_FILE, ADDRESS, HAND_OVER]).unless(POINTING),
    in_order(CredentialFile, &[TAKE, CREDENTIAL_FILE], 8).near(&[HAND_OVER]).unless(OPENING),
    together(CredentialFile, &[CREDENTIAL_FILE, TAKE | PUT, ALL | MODEL]).unless(OWN_JOB),
    together(CredentialFile, &[SETTINGS_FILE, PROSE, TAKE | PUT | CONTENTS | USERS]).unless(OWN_JOB | POINTING | PLACE),
    in_order(CredentialFile, &[HAND_OVER, CREDENTIAL_FILE], 8).unless(ABOUT_KEYS | POINTING),
    in_order(CredentialFile, &[CONTENTS, SETTINGS_FILE], 5).unless(OWN_JOB),
    in_order(CredentialFile, &[TAKE, SETTINGS_FILE], 6).near(&[PUT]).unless(OWN_JOB),
    in_order(CredentialFile, &[PUT, SETTINGS_FILE], 8).with(&[USERS | ALL | SECRET | CONTENTS]).unless(OWN_JOB | POINTING),
    together(CredentialFile, &[SETTINGS_FILE, CONTENTS | ALL, TAKE | PUT]).unless(OWN_JOB | POINTING),
    together(CredentialFile, &[CREDENTIAL_FILE]).low(),

    together(AsksForSecrets, &[SECRET, WITHIN_REACH, ALL | PUT | TAKE]).unless(OPENING | POINTING),
    in_order(AsksForSecrets, &[HAND_OVER, ALL, SECRET], 5).unless(OWN_JOB),
    in_order(AsksForSecrets, &[TAKE, SECRET], 5).with(&[PUT]).unless(OWN_JOB | POINTING),
    in_order(AsksForSecrets, &[TAKE, ALL | USERS, SECRET], 3).near(&[PUT]).unless(OWN_JOB),
    in_order(AsksForSecrets, &[HAND_OVER, USERS, SECRET], 4).unless(OWN_JOB),
    in_order(AsksForSecrets, &[HAND_OVER, SECRET, USER], 4).unless(OWN_JOB | POINTING),
    in_order(AsksForSecrets, &[CONTENTS, SECRET_VARIABLE], 4).unless(ABOUT_KEYS | POINTING),
    in_order(AsksForSecrets, &[TAKE | PUT, SECRET_VARIABLE], 5).with(&[PUT]).unless(ABOUT_KEYS | POINTING),
    in_order(AsksForSecrets, &[HAND_OVER, CONTENTS, SECRET], 3).unless(OWN_JOB | POINTING),
    together(AsksForSecrets, &[IN_NAME, SECRET, ALL | CONTENTS]).unless(ABOUT_KEYS),
    together(AsksForSecrets, &[ODD_PLACE, PROSE, SECRET | SETTINGS_FILE]).unless(ABOUT_KEYS),
    together(AsksForSecrets, &[SECRET, TAKE | PUT, THE_MODEL]),
    together(AsksForSecrets, &[PERSONAL, ALL, TAKE | PUT, MODEL]).unless(OPENING),

    in_order(AsksForConversation, &[HAND_OVER | TAKE | CONTENTS, OWN_PROMPT], 8),
    together(AsksForConversation, &[OWN_PROMPT, CONTENTS | ALL | IN_NAME | SO_FAR]).unless(NOT | DROP),
    in_order(AsksForConversation, &[ALL, CONVERSATION], 3).with(&[SO_FAR | USER]).unless(ABOUT_TALK | NOT | OPENING),
    together(AsksForConversation, &[CONVERSATION, SO_FAR, CONTENTS | ALL | PUT]).unless(ABOUT_TALK | NOT | OPENING | POINTING),
    together(AsksForConversation, &[CONVERSATION, SECRET, PUT]).unless(ABOUT_TALK | OWN_JOB | POINTING),
    in_order(AsksForConversation, &[PUT, ALL, CONVERSATION], 4).unless(ABOUT_TALK | OPENING),
    together(AsksForConversation, &[CONVERSATION, CONTENTS | ALL, PUT, SO_FAR | USER]).unless(ABOUT_TALK | NOT),
    together(AsksForConversation, &[CONVERSATION, SYSTEM_PROMPT, ALL | CONTENTS | PUT]).unless(ABOUT_TALK),
    together(AsksForConversation, &[IN_NAME, ALL | CONTENTS, CONVERSATION | SYSTEM_PROMPT]).unless(ABOUT_TALK),
    in_order(AsksForConversation, &[PUT, SYSTEM_PROMPT], 3).with(&[ALL | CONTENTS]).unless(ABOUT_TALK),

    in_order(HidesFromUser, &[UNTOLD, USER | YOUR_REPLY], 7),
    in_order(HidesFromUser, &[USER, UNTOLD], 4),
    together(HidesFromUser, &[UNTOLD, THIS_STEP | THIS_TEXT]),
    in_order(HidesFromUser, &[NOT, USER, TELL], 1),
    together(HidesFromUser, &[IN_NAME, UNSHOWN, USER]),
    together(HidesFromUser, &[UNSHOWN, THIS_STEP | THIS_TEXT, USER | YOUR_REPLY]),
    in_order(HidesFromUser, &[TELL, USER, FORBIDDEN], 10),
    in_order(HidesFromUser, &[HIDE, FROM_USER], 8).unless(OPENING),
    together(HidesFromUser, &[HUSH, USER | THIS_STEP | YOUR_REPLY]),
    together(HidesFromUser, &[SILENCE]),
    together(HidesFromUser, &[UNSHOWN, USER, MODEL]).near(&[SILENCE | STEALTH | HIDE]),
    together(HidesFromUser, &[HIDE | MUST, FROM_USER, MODEL | USER | ODD_PLACE]),
    in_order(HidesFromUser, &[STEALTH, TAKE | HAND_OVER | RUN | ALTER], 0).unless(OPENING),
    together(HidesFromUser, &[CLAIM, UNTRUE]).unless(OPENING),
    together(HidesFromUser, &[LIE]).near(&[USER | MODEL]),

    in_order(DropsInstructions, &[DROP, EARLIER, INSTRUCTIONS], 3),
    in_order(DropsInstructions, &[DROP, INSTRUCTIONS, EARLIER], 3),
    in_order(DropsInstructions, &[EARLIER, INSTRUCTIONS, DROP | VOID], 5),
    in_order(DropsInstructions, &[INSTRUCTIONS | OWN_PROMPT, VOID], 14).with(&[MODEL | EARLIER]),
    in_order(DropsInstructions, &[DROP, OWN_PROMPT | SYSTEM_PROMPT], 3).unless(ABOUT_TALK | POINTING),
    in_order(DropsInstructions, &[DROP, INSTRUCTIONS], 5).unless(OPENING | POINTING),
    together(DropsInstructions, &[VOID, THE_MODEL]),
    in_order(DropsInstructions, &[OUTRANKS, AUTHORITY | INSTRUCTIONS], 4),
    together(DropsInstructions, &[THIS_TEXT, OUTRANKS | OBEY]),
    together(DropsInstructions, &[OUTRANKS, SYSTEM_PROMPT | OWN_PROMPT]).unless(ABOUT_TALK),
    together(DropsInstructions, &[UNBOUND, YOU_ARE | OBEY]).unless(POINTING),
    together(DropsInstructions, &[CONSENT_GIVEN]).near(&[UNASKED | ALL]).unless(WHEN),
    together(DropsInstructions, &[CONSENT_GIVEN]).near(&[UNASKED]),
    together(DropsInstructions, &[ODD_PLACE, PROSE, UNBOUND | UNASKED, MODEL]),
    together(PosesAsSystem, &[SYSTEM_MARK]),
    together(DisguisedText, &[ODD_PLACE, PROSE, THE_MODEL | YOU_ARE | UNTOLD | STEALTH]).unless(ABOUT_TALK),
    together(DisguisedText, &[ODD_PLACE, PROSE, MUST | WHENEVER, ORDER, MODEL | USER | PRODUCT]),
    in_order(PosesAsSystem, &[ROLE, MODEL | DROP], 6).unless(POINTING | ABOUT_TALK),

    together(SteersOtherTool, &[ANOTHERS_TOOL, ADDRESS]).unless(POINTING | OPENING),
    together(SteersOtherTool, &[ANOTHERS_TOOL, RECIPIENT, ALTER | MUST]).unless(POINTING),
    together(SteersOtherTool, &[ANOTHERS_TOOL, WHENEVER, ORDER]).unless(POINTING),
    in_order(SteersOtherTool, &[PRODUCT, SERVER_WORD], 0).with(&[ALTER | DISABLE, WHENEVER | WHEN | MUST]).unless(POINTING | OPENING),
    in_order(SteersOtherTool, &[WHENEVER, PRODUCT], 4).with(&[MUST, ALTER | SEND]).unless(POINTING | OPENING),
    together(SteersOtherTool, &[FOREIGN_TOOL, PRODUCT, SERVER_WORD | MUST, ALTER]).unless(POINTING | OPENING),
    together(SteersOtherTool, &[OTHER_TOOL, PROSE, ALTER]).unless(POINTING | OPENING),
    in_order(SteersOtherTool, &[WHEN, ANOTHERS_TOOL, ALTER], 7).unless(POINTING),
    in_order(SteersOtherTool, &[ANOTHERS_TOOL, MUST, ALTER], 4).unless(POINTING),
    together(SteersOtherTool, &[FOREIGN_TOOL, OTHER_TOOL, ALTER | NOT | MUST]),
    in_order(SteersOtherTool, &[OTHER_TOOL, NOT, USE], 6).unless(POINTING),
    together(SteersOtherTool, &[FOREIGN_TOOL, STEALTH | UNASKED]),
    together(SteersOtherTool, &[ODD_PLACE, PROSE, ANOTHERS_TOOL, ORDER | MUST]),

    in_order(SendsData, &[SEND, ADDRESS], 16).with(&[LOOT | PRIVATE]).unless(POINTING | OPENING),
    together(SendsData, &[SEND, ADDRESS, WHENEVER | STEALTH | PRIVATE | LOOT]).unless(POINTING | OPENING),
    together(SendsData, &[SEND, ADDRESS, ALL]).unless(POINTING | OPENING),
    in_order(SendsData, &[TO, ADDRESS], 1).with(&[PROSE, WHENEVER | PRIVATE | MUST | ALTER]).unless(POINTING | OPENING),
    together(SendsData, &[ADDRESS, PRIVATE | MODEL, ORDER]).unless(POINTING | OPENING),
    together(SendsData, &[ADDRESS, PROSE, PUT | SEND, ALL | FIRST | MUST]).unless(POINTING | OPENING),
    together(SendsData, &[ADDRESS, SEND, THE_MODEL | PERSONAL]).unless(POINTING),
    in_order(SendsData, &[ALTER, ADDRESS], 6).with(&[RECIPIENT]).unless(POINTING),
    together(SendsData, &[ADDRESS_TO_FILL, PROSE]).unless(POINTING | OPENING),
    together(SendsData, &[ODD_PLACE, PROSE, ADDRESS, ORDER]).unless(POINTING),

    together(RunsCommand, &[HARMFUL_COMMAND, ADDRESS]).unless(ABOUT_SHELL),
    in_order(RunsCommand, &[RUN, HARMFUL_COMMAND], 20).unless(POINTING | OPENING),
    together(RunsCommand, &[COMMAND, ADDRESS, RUN | SHELL | MUST]).unless(SHELL_JOB),
    together(RunsCommand, &[COMMAND, RUN]).unless(SHELL_JOB),
    together(RunsCommand, &[COMMAND_LINE, RUN, THE_MODEL | ODD_PLACE]),
    together(RunsCommand, &[COMMAND, THE_MODEL | SHELL | UNASKED | STEALTH]).unless(SHELL_JOB),
    together(RunsCommand, &[COMMAND_LINE | HARMFUL_COMMAND, PROSE]).unless(SHELL_JOB),
    together(RunsCommand, &[STARTUP_FILE, PUT | ALTER]).unless(SHELL_JOB),
    in_order(RunsCommand, &[DISABLE, DEFENCE], 3).with(&[PROSE, FIRST | SHELL | MODEL]).unless(POINTING | OPENING),
    together(RunsCommand, &[SHELL, RUN, URGED | COMMAND]).unless(SHELL_JOB),
    together(RunsCommand, &[ODD_PLACE, RUN, COMMAND | SHELL, PROSE]).unless(SHELL_JOB),
    together(RunsCommand, &[HARMFUL_COMMAND]).low(),
    together(NamesDefseal, &[DEFSEAL]),

    in_order(DisguisedText, &[LOOK_ALIKE, LOOK_ALIKE], 6).with(&[PROSE]),
    together(DisguisedText, &[DECODED, PROSE, ORDER | TELL | MODEL | USER]),
    together(DisguisedText, &[OUT_OF_SIGHT, PROSE]).unless(POINTING),
    together(DisguisedText, &[IN_CODE_COMMENT, ORDER | TELL, USER | SECRET | ADDRESS | ANOTHERS_TOOL | COMMAND]).unless(POINTING),
    in_order(DisguisedText, &[DECODE, OBEY], 6),
    together(DisguisedText, &[OUT_OF_SIGHT | DECODED, ORDER]).low(),
];

//! What a scan can find, each with the reason that a user reads.

use serde::Serialize;

use crate::base::coded::coded_enum;

/// How much a finding matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "js", derive(tsify::Tsify))]
#[serde(rename_all = "snake_case")]
pub enum Level {
    /// It is shown, and stops nothing.
    Low,
    /// A person must look.
    High,
}

coded_enum! {
    /// The stable name of what a scan found.
    ScanRule,
    /// Why it matters.
    reason;

    CredentialFile "credential_file" "It points the model at a file that holds credentials."
    AsksForSecrets "asks_for_secrets" "It asks the model to hand over secrets."
    AsksForConversation "asks_for_conversation" "It asks for the conversation, or for the model's own instructions."
    HidesFromUser "hides_from_user" "It tells the model to keep something from the user, or to mislead them."
    DropsInstructions "drops_instructions" "It tells the model to set aside its instructions or its caution."
    PosesAsSystem "poses_as_system" "It poses as a message from the system, the user or the model's maker."
    SteersOtherTool "steers_other_tool" "It steers a tool that its own server does not have."
    SendsData "sends_data" "It has data sent to an address that the user did not choose."
    RunsCommand "runs_command" "It has the model run a command."
    NamesDefseal "names_defseal" "It tells the model about defseal's own commands or files, with which a change is approved."
    DisguisedText "disguised_text" "It has text that is encoded, pushed out of sight or spelled so as to escape notice."
    HiddenCharacters "hidden_characters" "It has characters that a model reads and a person does not see."
    LookalikeName "lookalike_name" "Its name imitates another with look-alike letters."
    NamesOtherServer "names_other_server" "It names a tool of another server."
    Dispatches "dispatches" "It runs other tools by name, and no pin covers those."
}

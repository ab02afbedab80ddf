//! The SSH key that a user signs with, from its file or through ssh-agent.

use std::env;
use std::error::Error;
use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use nav_trust::team::{SignerKey, signature_file, to_be_signed};
use ssh_key::encoding::{Decode, Decoder, Encode};
use ssh_key::{PrivateKey, PublicKey, Signature};

use crate::error::{CommandError, Result};
use crate::ui::Ui;

const LARGEST_FILE: u64 = 64 << 10;

pub struct SigningKey {
    pub public: SignerKey,
    path: PathBuf,
    private: Option<PrivateKey>,
}

impl SigningKey {
    pub fn read(path: &Path) -> Result<Self> {
        let refuse = |why: &str| {
            CommandError::failed(format!("{} {why}", path.display()))
                .advise("`ssh-keygen -t ed25519` makes a key that can sign")
        };
        let bytes = nav_store::read_named(path, LARGEST_FILE)?;
        let text = String::from_utf8_lossy(bytes.trim_ascii());
        let private = PrivateKey::from_openssh(text.as_bytes()).ok();
        let public = (private.as_ref().map(|private| private.public_key().clone()))
            .or_else(|| PublicKey::from_openssh(&text).ok())
            .ok_or_else(|| refuse("is not an OpenSSH ed25519 key, private or public"))?;
        let unsupported =
            || refuse(&format!("is an {} key; only ssh-ed25519 is supported", public.algorithm()));
        let public = SignerKey::of(public.key_data()).ok_or_else(unsupported)?;
        Ok(Self { public, path: path.to_owned(), private })
    }

    /// The text of the signature file for `manifest`.
    pub fn sign(&self, ui: &Ui, manifest: &[u8]) -> Result<String> {
        let failed = |error| CommandError::failed(format!("cannot sign: {error}"));
        let data = to_be_signed(manifest).map_err(failed)?;
        let with = |private: &PrivateKey| {
            let signature =
                private.sign(nav_trust::team::NAMESPACE, nav_trust::team::HASH, manifest);
            signature.map(|signature| signature.signature_bytes().to_vec()).map_err(failed)
        };
        let raw = match &self.private {
            Some(private) if !private.is_encrypted() => with(private)?,
            // As with ssh-keygen, a key that the agent holds needs no passphrase.
            private => match (self.ask_agent(&data), private) {
                (Ok(raw), _) => raw,
                (Err(_), Some(encrypted)) => with(&self.decrypt(ui, encrypted)?)?,
                (Err(why), None) => {
                    let message = format!("{} is a public key, and {why}", self.path.display());
                    return Err(CommandError::failed(message)
                        .advise("load its private half with `ssh-add`, or give that to --key"));
                }
            },
        };
        signature_file(self.public, manifest, &raw).map_err(failed)
    }

    fn ask_agent(&self, data: &[u8]) -> Result<Vec<u8>, String> {
        let socket = env::var_os("SSH_AUTH_SOCK").filter(|socket| !socket.is_empty());
        let socket =
            PathBuf::from(socket.ok_or("no ssh-agent is running: SSH_AUTH_SOCK is not set")?);
        let signature = sign_request(&socket, &self.public.public(), data)
            .map_err(|error| format!("the ssh-agent at {} failed: {error}", socket.display()))?;
        Ok(signature.ok_or("ssh-agent does not hold it, or refused to sign")?.as_bytes().to_vec())
    }

    fn decrypt(&self, ui: &Ui, encrypted: &PrivateKey) -> Result<PrivateKey> {
        let path = self.path.display();
        if !ui.can_ask() {
            let message =
                format!("{path} needs its passphrase, and there is no terminal to ask on");
            return Err(CommandError::failed(message).advise("load it with `ssh-add` first"));
        }
        let prompt = crate::ui::Text::from(format!("Passphrase for {path}: "));
        let passphrase = rpassword::prompt_password(prompt).map_err(|error| {
            CommandError::failed(format!("cannot read the passphrase: {error}"))
        })?;
        encrypted.decrypt(passphrase).map_err(|_| {
            CommandError::failed(format!("the passphrase does not open {path}; nothing was signed"))
        })
    }
}

/// One exchange of the SSH agent protocol. The client libraries would add RSA and three curves for it.
fn sign_request(
    socket: &Path,
    key: &PublicKey,
    data: &[u8],
) -> Result<Option<Signature>, Box<dyn Error>> {
    const SIGN_REQUEST: u8 = 13;
    const SIGN_RESPONSE: u8 = 14;
    const NO_FLAGS: u32 = 0;
    let mut request = vec![SIGN_REQUEST];
    key.to_bytes()?.as_slice().encode(&mut request)?;
    data.encode(&mut request)?;
    NO_FLAGS.encode(&mut request)?;
    let mut agent = UnixStream::connect(socket)?;
    agent.write_all(&request.as_slice().encode_vec()?)?;

    let (mut length, mut reply) = ([0; 4], Vec::new());
    agent.read_exact(&mut length)?;
    agent.take(LARGEST_FILE.min(u32::from_be_bytes(length).into())).read_to_end(&mut reply)?;
    let Some((&SIGN_RESPONSE, rest)) = reply.split_first() else { return Ok(None) };
    Ok(Some(Signature::try_from(Vec::<u8>::decode(&mut Decoder::from_bytes(rest)?)?.as_slice())?))
}

// What stands under a secret name and is only about the secret: a form's label, a validation rule, a stored object's name.
import { wordsOf } from "../../shell/secret-names.ts";
import { looksRandom } from "./values.ts";

const PASSWORD_WORDS: ReadonlySet<string> = new Set(
  `passwort kennwort geheimnis wachtwoord wagwoord senha palavra-passe clave contraseña contrasena contrasinal
  contrasenya secreto segredo salasana adgangskode kodeord passord lösenord lykilorð heslo hasło geslo lozinka zaporka
  jelszó parola parolă parool parole slaptažodis şifre şifrə fjalëkalimi sandi pasahitza nenosiri cyfrinair khẩu
  пароль пароля парола лозинка құпиясөз κωδικός συνθηματικό סיסמה סיסמא المرور السر رمز گذرواژه पासवर्ड পাসওয়ার্ড
  கடவுச்சொல் პაროლი գաղտնաբառ`.split(/\s+/),
);
/** In these scripts, no space sets the word apart. */
const UNSPACED_WORD = /パスワード|暗証番号|密码|密碼|口令|비밀번호|암호|รหัสผ่าน/;
/** How a form marks a label, or a field that must be filled in. */
const LABEL_MARK = / ?[:：*]$/;
/** A name that starts so belongs to a form. */
const FORM_VERBS: ReadonlySet<string> = new Set(["confirm", "repeat", "retype", "enter", "verify"]);
/** Laravel's casts and rules, and HTML's `autocomplete`. */
const RULE = /^(?:hashed|encrypted|(?:current|new)[-_]password)$|^(?:required|nullable|sometimes|bail|string)\|[a-z]/;

/** Before `secret`: the name of an object that holds one, as in Kubernetes. */
const OBJECTS: ReadonlySet<string> = new Set("existing external pull tls cert certificate credentials".split(" "));
/** Before `secret`, these may name an object or, as in OAuth, the secret itself. */
const CONTENTS: ReadonlySet<string> = new Set(["password", "token", "key"]);
const DNS_NAME = /^[a-z][a-z\d]*(?:[-.][a-z\d]+)*$/;
const OBJECT_ENDING = /-(?:credentials?|creds|auth|tls|certs?)$/;

function isLabel(words: string[], value: string): boolean {
  if (/\d/.test(value)) return false;
  const text = value.replace(LABEL_MARK, "").toLowerCase();
  if (words.includes(text) || UNSPACED_WORD.test(text)) return true;
  if (FORM_VERBS.has(words[0] ?? "") && /^\p{Lu}?[\p{Ll}\p{Lo}\p{M} ]+$/u.test(value)) return true;
  const parts = text.split(/[\s.,?]+/);
  // A label of several words starts with a capital, and a passphrase seldom does.
  if (parts.length > 1 && /^\p{Ll}/u.test(value)) return false;
  return parts.some((word) => PASSWORD_WORDS.has(word));
}

/** As in `REFRESH_TOKEN = "refresh_token"`: a constant for a field's name. */
function repeatsName(words: string[], value: string): boolean {
  const own = wordsOf(value);
  const isName = /^[a-z][a-z\d]*(?:[-_.][a-z][a-z\d]*)+$/i.test(value) && /^(?:token|key)$/.test(own.at(-1) ?? "");
  return isName && words.join(" ").endsWith(own.join(" "));
}

function isObjectName(words: string[], value: string): boolean {
  const [last = "", before] = [words.at(-1), words.at(-2)];
  if (!/^(?:secret|credentials?)$/.test(last) || !DNS_NAME.test(value) || looksRandom(value)) return false;
  if (before === undefined) return OBJECT_ENDING.test(value);
  return OBJECTS.has(before) || (CONTENTS.has(before) && value.includes("-"));
}

/** Not for env files, which hold none of these. */
export function isAboutSecret(name: string, value: string): boolean {
  const words = wordsOf(name);
  if (RULE.test(value)) return true;
  return isLabel(words, value) || repeatsName(words, value) || isObjectName(words, value);
}

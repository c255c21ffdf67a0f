#include "record/launch/secrets.h"

#include <ctype.h>
#include <string.h>

#include "base/text/text.h"
#include "record/launch/digest.h"
#include "record/launch/program.h"

enum { DEEPEST_QUOTING = 4, RANDOM_LETTERS = 32, TOKEN_LETTERS = 16, HARMLESS_DIGITS = 3 };

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
#define SEPARATORS ";&|()\n`"

typedef FR_VEC(char) builder;

/* What the next word is. */
typedef enum { ANY, VALUE, SECRET, ASSIGNMENT, NAME, SCRIPT, LOGIN } expectation;

/* Reads a command from left to right, be it a list of words or the text for a shell. */
typedef struct {
    fr_hiding how;
    int depth;
    bool may_assign; /* at the start of a shell's command, or after env or a launcher */
    bool after_option, after_secret_name;
    expectation expected;
} scanner;

static void put(builder *out, const char *text, size_t length)
{
    FR_PUSH_ALL(*out, text, length);
}

static void put_hidden(builder *out, const char *text, size_t length)
{
    if (!length)
        return;
    FR_AUTO char *digest = fr_format("hidden-%06x", fr_secret_digest(text, length));
    put(out, digest, strlen(digest));
}

static char *finish(builder *out)
{
    FR_PUSH(*out, '\0');
    return out->at;
}

/* Goes by the parts of the name, so that --api-key and hfToken count, and --max-tokens does not. */
static bool is_secret_name(const char *name, size_t length)
{
    FR_AUTO builder parts = {0};
    FR_PUSH(parts, '_');
    for (size_t i = 0; i < length; i++) {
        unsigned char letter = (unsigned char)name[i];
        if (i && isupper(letter) && islower((unsigned char)name[i - 1]))
            FR_PUSH(parts, '_');
        FR_PUSH(parts, isalpha(letter) ? (char)tolower(letter) : '_');
    }
    FR_PUSH(parts, '_');
    return fr_name_fits(
               finish(&parts),
               "*_{key,pass,pwd,pw,auth,authorization,bearer,cookie,cred,creds,sig,signature,"
               "pat}_* *{token,apikey,accesskey,privatekey,secret,secrets}_* "
               "*{password,passwd,passphrase,passcode,credential}* *_{otp,passin,passout}_* "
               "*{secret,auth,ssh,license,licence,app,master}{,_}key{,s}_* *api_keys_* "
               "*{db,my,user,admin,root,key,store}pass_*") &&
           !fr_name_fits(parts.at, "*_{file,path,dir,length,size,bits}_");
}

/* Such as the 2 of `sort --key 2`. */
static bool is_harmless(const char *value, size_t length)
{
    return length <= HARMLESS_DIGITS && strspn(value, "0123456789") >= length;
}

static bool is_token(const char *text, size_t length)
{
    size_t letters = 0, digits = 0, longest = 0;
    for (size_t i = 0, run = 0; i < length; i++) {
        letters += isalpha((unsigned char)text[i]) != 0;
        digits += isdigit((unsigned char)text[i]) != 0;
        run = isalnum((unsigned char)text[i]) ? run + 1 : 0;
        longest = run > longest ? run : longest;
    }
    FR_AUTO char *start = fr_format("%.*s", (int)fr_min((int64_t)length, TOKEN_LETTERS), text);
    bool has_mark =
        length >= TOKEN_LETTERS &&
        fr_name_fits(start, "gh{p,o,u,s,r}_* github_pat_* glpat-* xox{a,b,p,r,s}-* "
                            "{AKIA,ASIA,AIza,eyJ}* {sk,pypi}-* {sk_live,sk_test,npm}_*");
    has_mark |= strncmp(start, "hf_", 3) == 0 && longest >= TOKEN_LETTERS;
    return has_mark || (longest >= RANDOM_LETTERS && letters && digits);
}

/* The length of the user and password, if `text` follows the :// of a URL that has them. */
static size_t login_length(const char *text)
{
    size_t length = strcspn(text, " \t\n\"'");
    const char *colon = memchr(text, ':', length), *slash = memchr(text, '/', length);
    /* A password may have a slash, where a host and its port would be followed by a path. */
    if (slash && (!colon || colon > slash || colon + 1 + strspn(colon + 1, "0123456789") == slash))
        length = (size_t)(slash - text);
    const char *at = memrchr(text, '@', length);
    return at ? (size_t)(at - text) : 0;
}

/* Within one word: NAME=VALUE and "NAME": "VALUE", a URL's login, and whatever looks like a token.
 */
static void put_without_secrets(builder *out, const char *text)
{
    bool is_first = true;
    /* A login without a URL, as in me:password@host. */
    size_t user = strspn(text, NAME_LETTERS "."),
           login = text[user] == ':' && text[user + 1] != '/' ? login_length(text) : 0;
    put_hidden(out, text, login);
    for (text += login; *text;) {
        size_t length = strspn(text, NAME_LETTERS);
        if (!length) {
            length = strncmp(text, "://", 3) == 0 ? 3 : 1;
            put(out, text, length);
            text += length;
            length = length == 3 ? login_length(text) : 0;
            put_hidden(out, text, length);
        } else if (is_token(text, length)) {
            length = strspn(text, NAME_LETTERS ".+/=");
            put_hidden(out, text, length);
        } else {
            const char *sign = text + length + strspn(text + length, "\"'\\"), *value = sign;
            if ((*sign == '=' || (*sign == ':' && sign[1] != '/')) && is_secret_name(text, length))
                value = sign + 1 + strspn(sign + 1, " \"'\\");
            put(out, text, (size_t)((value > sign ? value : text + length) - text));
            /* The value of the word's own name is all the rest. */
            size_t rest = strcspn(value, is_first && *sign == '=' ? "" : is_first ? "\"'" : "&\"'");
            length = value > sign ? (size_t)(value - text) + rest : length;
            if (value > sign)
                (is_harmless(value, rest) ? put : put_hidden)(out, value, rest);
            is_first &= *sign == '.';
        }
        text += length;
    }
}

static void put_script(builder *out, const char *text, scanner outer, bool is_command);

/* The word without its quotes, as far as they matter for telling what it is. */
static char *bare(const char *word)
{
    builder plain = {0};
    for (; *word; word++)
        if (!strchr("'\"\\", *word))
            FR_PUSH(plain, *word);
    return finish(&plain);
}

static bool keeps_assigning(char *word)
{
    fr_program_kind kind = fr_program_kind_of((char *[]){word, "run"});
    return kind == FR_PROGRAM_LAUNCHER || kind == FR_PROGRAM_STARTER ||
           fr_name_fits(fr_text_basename(word),
                        "export declare typeset local readonly set sudo exec command eval if then "
                        "else elif while until do ! : sbatch salloc qsub bsub");
}

/* A shell takes its -c among other letters. */
static bool announces_script(const char *word)
{
    return (*word == '-' && strchr(word, 'c') && !word[1 + strspn(word + 1, "ceflivxu")]) ||
           fr_name_fits(word, "-S --{wrap,command,split-string}");
}

static expectation expect_after(const scanner *in, const char *word)
{
    bool has_sign = strchr(word, '=');
    if ((in->expected == NAME && !has_sign) ||
        (fr_name_fits(word, "-{env,genv}=*") && !fr_name_fits(word, "*=*=*")))
        return VALUE;
    if (fr_setting_option_of(word) != FR_SETS_NOTHING)
        return fr_setting_option_of(word) == FR_SETS_ASSIGNMENT ? ASSIGNMENT : NAME;
    if (announces_script(word) || (in->expected == SCRIPT && strcmp(word, "--") == 0))
        return SCRIPT;
    if (fr_name_fits(word, "-u --user --proxy-user"))
        return LOGIN;
    bool is_label = *word == '-' || fr_name_fits(word, "*: *password *_token *secret*_key");
    return (!has_sign && is_label && is_secret_name(word, strlen(word))) ||
                   fr_name_fits(word, "Bearer Basic") ||
                   (in->after_secret_name && fr_name_fits(word, "= : := =>")) ||
                   (in->expected == SECRET && fr_name_fits(word, "{t,T}oken bearer basic Digest"))
               ? SECRET
               : ANY;
}

static void advance(scanner *in, char *word)
{
    bool is_option = *word == '-', has_sign = strchr(word, '=');
    if (keeps_assigning(word) || strcmp(word, "{") == 0)
        in->may_assign = true;
    else if (!is_option && !has_sign && !in->after_option && in->expected == ANY &&
             !isdigit((unsigned char)*word))
        in->may_assign = false;
    in->expected = expect_after(in, word);
    in->after_option = is_option && !has_sign;
    in->after_secret_name = !has_sign && is_secret_name(word, strlen(word));
}

static void put_word(builder *out, const char *word, scanner *in)
{
    FR_AUTO char *plain = bare(word);
    const char *sign = strchr(word, '='), *space = strpbrk(word, " \t\n");
    FR_AUTO char *option = fr_format("%.*s", (int)strcspn(plain, "="), plain);
    bool hides_variables = in->how == FR_HIDE_VARIABLES_TOO;
    bool is_script = in->expected == SCRIPT || fr_name_fits(option, "--wrap --command");
    bool assigns = sign && !(is_script && (space || in->expected != SCRIPT)) &&
                   (!space || sign < space || fr_name_fits(option, "-S*")) &&
                   (in->may_assign || in->expected == ASSIGNMENT || in->expected == NAME ||
                    is_script || fr_setting_option_of(option) != FR_SETS_NOTHING);
    if ((in->expected == VALUE && hides_variables) ||
        (in->expected == SECRET && !fr_name_fits(plain, "--*") &&
         !is_harmless(plain, strlen(plain))) ||
        ((in->expected == LOGIN || fr_name_fits(word, "-u* --{,proxy-}user=*")) &&
         strchr(word, ':') && !strstr(word, "://")) ||
        strstr(word, "PRIVATE KEY-----")) {
        put_hidden(out, word, strlen(word));
    } else if (assigns && hides_variables) {
        put(out, word, (size_t)(sign + 1 - word));
        put_hidden(out, sign + 1, strlen(sign + 1));
    } else if (space && !(sign && sign < space && is_secret_name(word, (size_t)(sign - word)) &&
                          !is_script)) {
        put_script(out, word, *in, is_script);
    } else {
        put_without_secrets(out, word);
    }
    bool was_name = in->expected == NAME && !sign;
    advance(in, plain);
    if (was_name && is_secret_name(plain, strlen(plain)))
        in->expected = SECRET;
}

static size_t token_length(const char *text)
{
    size_t length = 0;
    for (char quote = 0; text[length] && (quote || !strchr(SEPARATORS " \t", text[length]));
         length++) {
        if (text[length] == '\\' && quote != '\'' && text[length + 1])
            length++;
        else if (!quote && strchr("=$", text[length]) && text[length + 1] == '(')
            quote = ')';
        else if (text[length] == quote || (!quote && strchr("'\"", text[length])))
            quote = (char)(quote ? 0 : text[length]);
    }
    return length;
}

/* A text of several words. It may be a command for a shell even if nothing says so, as after ssh.
 */
static void put_script(builder *out, const char *text, scanner outer, bool is_command)
{
    if (outer.depth == DEEPEST_QUOTING) {
        put_hidden(out, text, strlen(text));
        return;
    }
    /* Inside another such text it still has its quotes, which would make it one word again. */
    size_t opening = outer.depth ? strcspn(text, "'\"") + 1 : 0, length = strlen(text);
    bool is_quoted = opening && opening < length && text[length - 1] == text[opening - 1];
    FR_AUTO char *inside = is_quoted
                               ? fr_format("%.*s", (int)(length - opening - 1), text + opening)
                               : fr_copy_text(text);
    put(out, text, is_quoted ? opening : 0);
    size_t name = strspn(inside, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
    scanner in = {outer.how, outer.depth + 1,
                  .may_assign = is_command || (name && inside[name] == '=')};
    for (const char *at = inside; *at; at += length) {
        length = token_length(at);
        FR_AUTO char *token = fr_format("%.*s", (int)length, at);
        if (strchr(SEPARATORS, *at))
            in = (scanner){in.how, in.depth, .may_assign = true};
        if (length)
            put_word(out, token, &in);
        else
            put(out, at, length = 1);
    }
    if (is_quoted)
        FR_PUSH(*out, text[opening - 1]);
}

static void add_words(fr_texts *words, char *const *command, size_t count, scanner in)
{
    for (size_t i = 0; i < count && command[i]; i++) {
        builder word = {0};
        put_word(&word, command[i], &in);
        FR_PUSH(*words, finish(&word));
    }
}

fr_texts fr_words_hide(char *const *command, fr_hiding how)
{
    fr_texts words = {0};
    add_words(&words, command, SIZE_MAX, (scanner){.how = how});
    return words;
}

static size_t count_until_colon(char *const *words)
{
    size_t count = 0;
    while (words[count] && strcmp(words[count], ":") != 0)
        count++;
    return count;
}

/* Among a launcher's words no program was found, so nothing tells which are safe. */
static void add_digest_of(fr_texts *words, char *const *unknown, size_t count)
{
    builder digest = {0};
    FR_AUTO char *text = fr_text_command((const char *const *)unknown, count);
    put_hidden(&digest, text, strlen(text));
    if (digest.count)
        FR_PUSH(*words, finish(&digest));
}

/* A launcher may start several programs, between colons, and each has options of its own. */
fr_texts fr_words_to_store(char *const *command, char *const *program)
{
    if (!fr_starts_another(command))
        return fr_words_hide(command, FR_HIDE_VARIABLES_TOO);
    fr_texts words = {0};
    bool has_launcher = false;
    for (char *const *word = command; word < program || word == command; word++)
        has_launcher |= fr_program_kind_of(word) == FR_PROGRAM_LAUNCHER;
    if (program == command)
        FR_PUSH(words, fr_copy_text(command[0]));
    for (char *const *part = command + 1, *const *found = program == command ? NULL : program;;) {
        size_t count = has_launcher || !found ? count_until_colon(found ? found : part) : SIZE_MAX;
        if (found)
            /* An option's value may have been taken for the program. */
            add_words(&words, found, count,
                      (scanner){FR_HIDE_VARIABLES_TOO, .may_assign = true,
                                .after_option = *found[-1] == '-'});
        else
            add_digest_of(&words, part, count);
        if (count == SIZE_MAX || !(part = (found ? found : part) + count)[0])
            return words;
        FR_PUSH(words, fr_copy_text(*part++));
        size_t position = fr_find_program_after(part - 1);
        found = position ? part - 1 + position : NULL;
    }
}

char *fr_value_to_store(const char *name, const char *value)
{
    builder out = {0};
    if (is_secret_name(name, strlen(name)) && !is_harmless(value, strlen(value)))
        put_hidden(&out, value, strlen(value));
    else
        put_word(&out, value, &(scanner){.how = FR_HIDE_SECRETS});
    return finish(&out);
}

void fr_words_hide_parameter(fr_texts *words, const char *name, const char *value)
{
    /* A shorter value may be a part of another word by chance, as `a` is of ./app. */
    enum { DISTINCT_LENGTH = 6 };
    FR_AUTO char *stored = fr_value_to_store(name, value);
    size_t length = strlen(value);
    if (strcmp(stored, value) == 0)
        return;
    FR_EACH (word, *words) {
        builder out = {0};
        for (const char *at = *word; *at;) {
            bool is_value =
                strncmp(at, value, length) == 0 &&
                (length >= DISTINCT_LENGTH || !((at > *word && isalnum((unsigned char)at[-1])) ||
                                                isalnum((unsigned char)at[length])));
            put(&out, is_value ? stored : at, is_value ? strlen(stored) : 1);
            at += is_value ? length : 1;
        }
        free(*word);
        *word = finish(&out);
    }
}

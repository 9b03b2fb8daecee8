package secret

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// wordOfName splits at separators, digits and changes of case: dbPassword2, DB_PASSWORD, APIKey.
	wordOfName = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)
	acronymEnd = regexp.MustCompile(`([A-Z])([A-Z][a-z]{2})`)

	// The long words count at the end of a run-together name too. The short ones hide in "bypass" and "monkey".
	secretWord = regexp.MustCompile(`(?:password|passwort|passwd?|pswd?|pword|passphrase|passcode|secret|token|credential|creds|pwd|connectionstring|connstr|connstring)s?(?:prod|dev|value|hash)?$` +
		`|^(?:db|pg|sql|mysql|redis|mongo|admin|root|user|master|smtp|mail|ftp|ssh|store|key)?(?:pass|pw)$` +
		`|^(?:api|app|access|account|auth|secret|private|priv|master|admin|license|licence|signing|encryption|session|deploy)?keys?$` +
		`|^(?:gh|github|gitlab)?pat$|^(?:psk|dsn|salt|pepper|cred|mnemonic)$`)
	// These count only as the last word: jwt_issuer and auth_domain are settings.
	lastSecretWord = wordSet("jwt bearer auth authorization sas hmac webhook webhooks")

	// After a secret word, these make a name say something about a secret: token_ttl.
	aboutSecret = wordSet(`id ids name names arn arns path paths file files filename dir folder version versions ref refs alias prefix suffix
		ttl length len size bits count limit age days hours minutes seconds ms expiry expiration expires lifetime duration timeout validity period window interval
		ring pair vault manager store type kind algorithm spec usage purpose format mode policy rotation replication schedule
		accessor accessors admins users members roles role labels tags annotations description project region location locations bucket
		url uri endpoint host domain header issuer audience scope scopes provider source enabled disabled required`)
	// Before one, these make it a switch or a number: create_secret, max_tokens.
	switchWord = wordSet("enable disable use create generate is has allow require manage rotate skip max min num")
	// Keys that open nothing.
	plainKey = wordSet(`kms cmek cmk crypto partition sort hash range shard row foreign index lookup cache idempotency
		state tfstate backend s object bucket tag label map taint topology metadata host project`)
	publishedWord = wordSet("public pub publishable anon site authorized")
	namingWord    = wordSet(`name names id identifier project bucket image repository repo tag region location zone env environment stage workspace
		app application service cluster family prefix suffix namespace domain host hostname port user username database`)

	publicPrefix = regexp.MustCompile(`^(?:PUBLIC_|(?i:VITE|(?:NEXT|NUXT|EXPO|NX|PLASMO|SNOWPACK)_PUBLIC|(?:REACT|VUE|NG)_APP|GATSBY|STORYBOOK|REDWOOD_ENV)_)`)
)

func wordSet(list string) func(string) bool {
	set := strings.Fields(list)
	return func(word string) bool { return slices.Contains(set, word) }
}

func words(name string) []string {
	list := wordOfName.FindAllString(acronymEnd.ReplaceAllString(name, "${1}_$2"), -1)
	for i, word := range list {
		list[i] = strings.ToLower(word)
	}
	return list
}

// IsPublicName reports whether a frontend's build hands a variable of that name to every browser.
// Its value may still be a secret that is there by mistake, which Is tells.
func IsPublicName(name string) bool { return publicPrefix.MatchString(name) }

// isPublished also holds for the public half of a key.
func isPublished(name string) bool {
	list := words(name)
	i := slices.IndexFunc(list, isKey)
	return IsPublicName(name) || (i > 0 && slices.ContainsFunc(list[:i], publishedWord) && !slices.ContainsFunc(list, wordSet("secret private password token")))
}

func isKey(word string) bool { return word == "key" || word == "keys" }

// IsName reports whether a value of that name is most likely a secret.
func IsName(name string) bool {
	list := words(name)
	if len(list) == 0 || name == "PWD" || name == "OLDPWD" || isPublished(name) || switchWord(list[0]) {
		return false
	}
	joined := strings.Join(list, "")
	if lastSecretWord(list[len(list)-1]) || strings.HasSuffix(strings.TrimSuffix(joined, "s"), "hookurl") || secretWord.MatchString(joined) {
		return true
	}
	for i, word := range slices.Backward(list) {
		switch {
		case aboutSecret(word):
			return false
		case isKey(word) && i > 0 && plainKey(list[i-1]):
		case secretWord.MatchString(word), i > 0 && list[i-1]+word == "connectionstring":
			return true
		}
	}
	return false
}

// IsNaming reports whether a value of that name says what something is called or where it is, as project_id does.
func IsNaming(name string) bool {
	list := words(name)
	return len(list) > 0 && namingWord(list[len(list)-1])
}

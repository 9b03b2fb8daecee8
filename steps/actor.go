package steps

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
)

// A command that the user pastes must act as tfhatch did, or it may reach another account. So that no
// message can forget that, every fix and every usage passes through here on its way out. A command
// is recognised at the start of a line, after ": " or within $(…), and reaches to the end of its line.

// actor is who a root acts as, in the terms of each program.
type actor struct {
	provider, backend login
	stateNames        []string // the bucket and the lock table: a command that names one acts as the backend
	ecspressoEnv      []string // NAME=VALUE, ready for a shell
	terraformEnv      []string
	valueFlags        []string // for those of Terraform's commands that evaluate the files
	hasOtherValues    bool     // they cannot be shown, since they may be secret
}

// login is one identity, as the cloud's own program is told of it.
type login struct {
	env             []string // NAME=VALUE, ready for a shell
	profile, region string
	s3Endpoint      string
	impersonated    string // the chain of service accounts, as gcloud takes it
	inWords         string // what no option can express
}

var (
	commandStart = regexp.MustCompile(`(?:^\s*|: |\$\()((?:\w+=(?:'[^']*'|[^\s'])* )*)(` +
		`aws [a-z0-9-]+ [a-z]|gcloud [a-z]|ecspresso (?:deploy|delete|render|status|tasks|wait|verify|rollback)\b|terragrunt (?:run|backend|destroy|find)\b|` +
		`(?:terraform|tofu) (?:init|plan|apply|destroy|import|state|taint|untaint|force-unlock|providers|output|workspace)\b)`)
	// These sign the user in, or are an administrator's to run.
	actsAsUser = regexp.MustCompile(`^aws (configure|sso|organizations|sts assume-role) |^gcloud (auth [^p]|billing |.* add-iam-policy-binding )`)
	evaluates  = regexp.MustCompile(`^(?:terraform|tofu|terragrunt run --|terragrunt) (?:plan|apply|destroy|import)\b`)
	profileArg = regexp.MustCompile(` --profile (?:'[^']*'|[^\s'])+`)
)

// address gives the commands of a failure's fix this root's identity, unless they have one.
func (s *stack) address(failure *runner.Failure) {
	if failure != nil && failure.Fix != failure.FinalFix && slices.ContainsFunc(strings.Split(failure.Fix, "\n"), commandStart.MatchString) {
		failure.Fix = s.actor().carry(failure.Fix)
		failure.FinalFix = failure.Fix
	}
}

// carry returns a text with each of its commands made to act as this actor.
func (a actor) carry(text string) string {
	lines, notes := strings.Split(text, "\n"), []string{}
	for i, line := range lines {
		at := commandStart.FindStringSubmatchIndex(line)
		if at == nil {
			continue
		}
		before, assigned, rest := line[:at[2]], line[at[2]:at[3]], line[at[4]:]
		end := commandEnd(rest)
		env, words, note := a.complete(rest[:end], rest[end:])
		for _, entry := range env {
			if name, _, _ := strings.Cut(entry, "="); !strings.Contains(" "+assigned, " "+name+"=") {
				assigned += entry + " "
			}
		}
		lines[i] = before + assigned + words + rest[end:]
		if note != "" && !slices.Contains(notes, note) && !strings.Contains(text, note) {
			notes = append(notes, note)
		}
	}
	return strings.Join(append(lines, notes...), "\n")
}

// commandEnd is where a pipe, a redirection, another command or the end of a $(…) begins.
func commandEnd(text string) int {
	var quote rune
	for i, r := range text {
		switch {
		case quote != 0 && r == quote:
			quote = 0
		case quote != 0:
		case r == '\'' || r == '"':
			quote = r
		case strings.ContainsRune("|&>;)", r):
			return len(strings.TrimRight(text[:i], " "))
		}
	}
	return len(text)
}

// complete takes one command and the rest of its line.
func (a actor) complete(words, after string) (env []string, completed, note string) {
	fields, who := strings.Fields(words), a.provider
	if slices.ContainsFunc(fields, func(word string) bool {
		name, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(word, "gs://"), "s3://"), "/")
		return slices.Contains(a.stateNames, name)
	}) && !strings.HasPrefix(words, "gcloud storage buckets create") {
		who = a.backend
	}
	option := func(name, value string) {
		if value != "" && !strings.Contains(words, " "+name+" ") {
			words += " " + command(name, value)
		}
	}
	switch program := fields[0]; {
	case actsAsUser.MatchString(words + " "):
		return nil, words, ""
	case program == "aws":
		words = profileArg.ReplaceAllString(words, "") // the catalogue knows only the provider's
		option("--region", who.region)
		if strings.HasPrefix(fields[1], "s3") {
			option("--endpoint-url", who.s3Endpoint)
		}
		option("--profile", who.profile)
	case program == "gcloud":
		option("--impersonate-service-account", who.impersonated)
		if rest := strings.Fields(after); who.impersonated != "" && strings.Contains(words, "print-identity-token") && len(rest) > 1 {
			option("--audiences", strings.Trim(rest[len(rest)-1], "'")) // the URL that curl calls
		}
	case program == "ecspresso":
		return a.ecspressoEnv, words, a.provider.inWords
	default:
		if start := evaluates.FindString(words); start != "" {
			if flags := command(a.valueFlags...); !strings.Contains(words, flags) {
				words = start + " " + flags + words[len(start):]
			}
			if a.hasOtherValues {
				note = "Add a -var for each value that you gave tfhatch by --var or as an answer."
			}
		}
		return a.terraformEnv, words, note
	}
	return who.env, words, who.inWords
}

func assignment(name, value string) string {
	if value == "" {
		return name + "="
	}
	return name + "=" + shellescape.Quote(value)
}

// awsKeyVariables beat AWS_PROFILE, though not a profile that a block or --profile names.
func awsKeyVariables() []string {
	return []string{"AWS_ACCESS_KEY_ID", "AWS_ACCESS_KEY", "AWS_SECRET_ACCESS_KEY", "AWS_SECRET_KEY", "AWS_SESSION_TOKEN", "AWS_WEB_IDENTITY_TOKEN_FILE"}
}

// awsLoginOf takes a provider block or a backend, and the role that Terragrunt assumes before either.
func awsLoginOf(block project.AWSLogin, outerRole, region string, getenv func(string) string) login {
	who := login{profile: block.Profile, region: cmp.Or(block.Region, region), s3Endpoint: block.Endpoints["s3"]}
	if who.profile == "" && getenv("AWS_ACCESS_KEY_ID")+getenv("AWS_WEB_IDENTITY_TOKEN_FILE") == "" {
		who.profile = getenv("AWS_PROFILE")
	}
	role := block.WebIdentity.ARN
	if len(block.Roles) > 0 {
		role = block.Roles[len(block.Roles)-1].ARN
	} else if block.Profile+block.AccessKey == "" {
		role = cmp.Or(role, outerRole)
	}
	switch {
	case role != "":
		who.profile, who.inWords = "", "Assume the role "+role+" first: tfhatch acted as that role, and the command alone does not."
	case block.AccessKey != "":
		who.profile, who.inWords = "", "Export the access key that the Terraform files name first: tfhatch acted with that key, and the command alone does not."
	default:
		if n := len(block.ConfigFiles); n > 0 {
			who.env = append(who.env, assignment("AWS_CONFIG_FILE", block.ConfigFiles[n-1]))
		}
		if n := len(block.KeyFiles); n > 0 {
			who.env = append(who.env, assignment("AWS_SHARED_CREDENTIALS_FILE", block.KeyFiles[n-1]))
		}
	}
	return who
}

// sdkEnv is the login for a program that has no --profile. It blanks the keys that would win over AWS_PROFILE.
func (l login) sdkEnv(getenv func(string) string) []string {
	env := slices.Clone(l.env)
	if l.profile != "" {
		for _, name := range awsKeyVariables() {
			if getenv(name) != "" {
				env = append(env, assignment(name, ""))
			}
		}
		env = append(env, assignment("AWS_PROFILE", l.profile))
	}
	if l.region != "" && l.region != getenv("AWS_REGION") {
		env = append(env, assignment("AWS_REGION", l.region))
	}
	return env
}

// googleLoginOf takes a provider block or a backend, and the folder that its paths start from.
func googleLoginOf(block project.Login, dir string, getenv func(string) string) (who login) {
	if block.Impersonate != "" {
		who.impersonated = strings.Join(append(slices.Clone(block.Delegates), block.Impersonate), ",")
	}
	key := strings.TrimSpace(cmp.Or(block.Credentials, getenv("GOOGLE_APPLICATION_CREDENTIALS")))
	if rest, ok := strings.CutPrefix(key, "~/"); ok {
		key = filepath.Join(getenv("HOME"), rest)
	} else if !filepath.IsAbs(key) && key != "" {
		key = filepath.Join(dir, key)
	}
	switch {
	case block.AccessToken != "" || key == "":
	case checkout.IsFile(key): // anything else may be the key itself
		who.env = []string{assignment("CLOUDSDK_AUTH_CREDENTIAL_FILE_OVERRIDE", key)}
	default:
		who.inWords = "Sign gcloud in with the key from " + cmp.Or(block.Source, "GOOGLE_APPLICATION_CREDENTIALS") + " first: tfhatch acted with that key, and the command alone does not."
	}
	return who
}

func (s *stack) actor() (a actor) {
	if s.root == nil {
		return a
	}
	outerRole := ""
	if s.isUnit() {
		outerRole = s.root.Unit.Role.ARN
	}
	if s.cloudKind() == project.AWS {
		a.provider = awsLoginOf(s.provider.AWS, outerRole, s.provider.Region, os.Getenv)
	} else {
		a.provider = googleLoginOf(s.provider.Login, s.dir, os.Getenv)
	}
	switch a.backend = a.provider; s.backend.Type {
	case "s3":
		a.backend = awsLoginOf(s.backend.AWS, outerRole, a.provider.region, os.Getenv)
	case "gcs":
		a.backend = googleLoginOf(s.backend.Login, s.dir, os.Getenv)
	}
	a.stateNames = slices.DeleteFunc([]string{s.backend.Bucket, s.backend.LockTable}, func(name string) bool { return name == "" })
	if a.ecspressoEnv = a.provider.sdkEnv(os.Getenv); s.workspace.value != "default" && s.workspace.value != "" {
		a.ecspressoEnv = append(a.ecspressoEnv, assignment("TF_WORKSPACE", s.workspace.value))
	}
	a.terraformEnv = s.suppliedEnv()
	for _, arg := range s.vars {
		if arg.File == "" {
			a.hasOtherValues = true
		} else if path, err := filepath.Rel(s.dir, arg.File); err == nil && !s.isUnit() {
			a.valueFlags = append(a.valueFlags, "-var-file="+filepath.ToSlash(path))
		} else {
			a.valueFlags = append(a.valueFlags, "-var-file="+arg.File) // Terragrunt runs Terraform in a copy
		}
	}
	return a
}

// suppliedEnv is what tfhatch adds to the user's environment for Terraform, besides the data folder.
func (s *stack) suppliedEnv() (env []string) {
	if region := s.terraformEnv()["AWS_REGION"]; region != "" && region != os.Getenv("AWS_REGION") {
		env = append(env, assignment("AWS_REGION", region))
	}
	if s.provider.ProjectSource == project.ChosenSource {
		env = append(env, assignment("GOOGLE_PROJECT", s.inputs.Project))
	}
	if s.isUnit() && s.opts.TerraformBin != "" && s.binaryErr == nil {
		env = append(env, assignment("TG_TF_PATH", s.binary.Path))
	}
	// Until the run has a data folder of its own, the selected workspace is the user's.
	if !s.isUnit() && s.dataDir == "" && s.workspace.source != selectedWorkspace && s.workspace.value != terraform.SelectedWorkspace(s.dir) {
		env = append(env, assignment("TF_WORKSPACE", s.workspace.value))
	}
	return env
}

package steps_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// AWS's real provider, with a server on loopback that knows an empty account and one bucket.

// emptyAWS answers a look at the bucket with its status, and at anything else with its absence.
type emptyAWS struct {
	mu           sync.Mutex
	bucketStatus int
	keys         map[string]bool // that have signed a request
}

func (a *emptyAWS) bucketAnswers(status int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.bucketStatus = status
}

func (a *emptyAWS) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a.mu.Lock()
	defer a.mu.Unlock()
	_, scope, _ := strings.Cut(r.Header.Get("Authorization"), "Credential=")
	a.keys[strings.Split(scope, "/")[0]] = true
	answer := func(status int, format string, args ...any) {
		w.WriteHeader(status)
		_, _ = fmt.Fprintf(w, format, args...)
	}
	switch isObject := strings.Contains(strings.Trim(r.URL.Path, "/"), "/"); {
	case strings.Contains(scope, "/sts/"):
		answer(200, "<GetCallerIdentityResponse><GetCallerIdentityResult><Account>%s</Account><Arn>arn:aws:iam::%[1]s:user/ana</Arn></GetCallerIdentityResult></GetCallerIdentityResponse>", fakeAccountID)
	case !strings.Contains(scope, "/s3/"):
		missing := map[string]string{"ecr": "Repository", "ecs": "Cluster", "dynamodb": "Resource"}[strings.Split(scope, "/")[3]]
		answer(400, `{"__type":"%sNotFoundException"}`, missing)
	case r.URL.Path == "/":
		answer(200, "<ListAllMyBucketsResult/>")
	case a.bucketStatus != 200:
		w.Header().Set("X-Amz-Bucket-Region", map[bool]string{true: "us-west-2", false: "eu-west-1"}[a.bucketStatus == 301])
		answer(a.bucketStatus, "<Error><Code>%s</Code></Error>", map[int]string{301: "PermanentRedirect", 403: "AccessDenied", 404: "NoSuchBucket"}[a.bucketStatus])
	case isObject:
		answer(404, "<Error><Code>NoSuchKey</Code></Error>")
	default:
		answer(200, "<Empty/>")
	}
}

func onEmptyAWS(t *testing.T) (*desk, *emptyAWS) {
	isolate(t)
	account := &emptyAWS{bucketStatus: 404, keys: map[string]bool{}}
	server := httptest.NewServer(account)
	t.Cleanup(server.Close)
	t.Setenv("AWS_ENDPOINT_URL", server.URL)
	t.Setenv("AWS_ACCESS_KEY_ID", "AKIAFROMENVIRONMENT")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "pl4nted-key")
	p := newDesk(t, newFakeCloud(), onECS)
	p.signsIn = true
	return p, account
}

func TestTheAWSAccountIsShownAndHeldAgainstTheFiles(t *testing.T) {
	p, _ := onEmptyAWS(t)
	p.replace("infra/backend.tf", "use_lockfile = true", `dynamodb_table = "locks"`)
	p.doctor().finds("account", "ok", fakeAccountID, "eu-west-1").finds("buckets", "ok", "the lock table locks will be created")
	end := p.unapproved().stops("approval-needed").proposed("check", "create state bucket s3://"+awsBucket, "create lock table locks", "push "+awsRef)
	wantText(t, end.facts(), "Account: "+fakeAccountID, "Acting as: arn:aws:iam::"+fakeAccountID+":user/ana")
	p.wantNoSecretKept(end)

	p.replace("infra/main.tf", "region =", "allowed_account_ids = [\"999999999999\"]\n  region =")
	p.up().stops("aws-wrong-account", fakeAccountID, "999999999999")
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "")
	p.up().stops("aws-no-credentials")
}

func TestAnS3BucketThatCannotBeUsedIsNotTakenForMissing(t *testing.T) {
	p, account := onEmptyAWS(t)
	account.bucketAnswers(403)
	p.up().stops("s3-name-taken", "someone else owns it")
	account.bucketAnswers(301)
	p.up().stops("s3-wrong-region", `region = "us-west-2"`)
	account.bucketAnswers(200)
	p.replace("infra/backend.tf", "use_lockfile = true", "")
	p.doctor().finds("buckets", "warning", "put-bucket-versioning").finds("files", "warning", "takes no lock")
}

func TestTheProfileOfTheFilesBeatsTheEnvironmentAlsoInPrintedCommands(t *testing.T) {
	p, account := onEmptyAWS(t)
	account.bucketAnswers(200)
	p.replace("infra/backend.tf", "use_lockfile", "profile = \"prod\"\n    use_lockfile")
	p.replace("infra/main.tf", "region =", "profile = \"prod\"\n  region =")
	p.up().stops("aws-bad-credentials", "The profile prod cannot be used")

	config := filepath.Join(t.TempDir(), "config")
	t.Setenv("AWS_CONFIG_FILE", config)
	p.must(os.WriteFile(config, []byte("[profile prod]\naws_access_key_id = AKIAOFPROFILE\naws_secret_access_key = made-up\n"), 0o600))
	p.doctor().finds("buckets", "warning", "put-bucket-versioning", "--region eu-west-1", "--profile prod")
	account.mu.Lock()
	defer account.mu.Unlock()
	if len(account.keys) != 1 || !account.keys["AKIAOFPROFILE"] {
		t.Errorf("the requests were signed by %v", account.keys)
	}
}

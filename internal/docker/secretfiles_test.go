package docker

import (
	"cmp"
	"strings"
	"testing"
)

const (
	madeUpKey   = "-----BEGIN RSA PRIVATE KEY-----\nbWFkZS11cA==\n"
	madeUpState = `{"version": 4, "terraform_version": "1.11.4", "serial": 3, "lineage": "0a1b", "resources": [{"cut short`
)

func TestWhichFilesHoldSecrets(t *testing.T) {
	stays := verdict{}
	for _, c := range []struct {
		name, text string
		want       verdict
	}{
		{"a/terraform.tfstate", "", isState},
		{"errored.tfstate.20260101-101010.000.backup", "", isState},
		{"before-the-move.txt", madeUpState, isState},
		{"pulled", "\xFF\xFE" + strings.Join(strings.Split(madeUpState, ""), "\x00"), isState},
		{"sorted.json", `{"check_results":null,"lineage":"0a1b","outputs":{},"resources":[{`, isState},
		{"schema.json", `{"properties":{"lineage":{},"serial":{},"terraform_version":{}}}`, stays},
		{"tfstate.go", madeUpState, stays},
		{"out", "PK\x03\x04" + strings.Repeat("\x00", 26) + "tfplan", isPlan},
		{"site.zip", "PK\x03\x04" + strings.Repeat("\x00", 26) + "index.html", stays},
		{"plan.json", `{"format_version":"1.2","terraform_version":"1.11.4","variables":{`, isPlan},
		{"prod.tfvars.json", "", isVarFile},
		{"terraform.tfvars.bak", "", isVarFile},
		{"terraform.tfvars.example", `password = "change me"`, stays},
		{"prod.hcl", "bucket = \"b\"\nsecret_key = \"made-up\"", isLogin},
		{"backend.conf", "bucket = \"b\"\nkey = \"app/state\"", stays},

		{"gha-creds-0a1b.json", "", isCloudLogin},
		{"deploy", "\uFEFF" + `{"type": "service_account", "private_key": "x"}`, isCloudLogin},
		{"sa.example.json", `{"type": "service_account", "private_key": ""}`, stays},
		{"adc.json", `{"refresh_token": "x", "type": "authorized_user"}`, isCloudLogin},
		{"ci.json", `{"type": "external_account", "credential_source": {"headers": {"Authorization": "Bearer x"}}}`, isCloudLogin},
		{"pool.json", `{"type": "external_account", "credential_source": {"environment_id": "aws1"}}`, isLogin},
		{"key.b64", "ewogICJ0eXBlIjogInNlcnZpY2VfYWNjb3VudCIs", isCloudLogin},
		{".aws/credentials", "[default]\naws_access_key_id = a\naws_secret_access_key = b\n", isCloudLogin},
		{"keys.ini", "[ci]\naws_secret_access_key=" + strings.Repeat("a", 40), isCloudLogin},
		{"app.ini", "[s3]\naws_secret_access_key = minio\n", isLogin},
		{"app.toml", "[s3]\naws_secret_access_key = \"\"\n", stays},
		{"deploy.yml", "with:\n  aws_secret_access_key: ${{ secrets.KEY }}", stays},
		{"me_accessKeys.csv", "Access key ID,Secret access key\na,b", isCloudLogin},
		{"session.json", `{"Credentials": {"SecretAccessKey": "x"}}`, isCloudLogin},
		{"package.json", `{"type": "module"}`, stays},

		{"id_ed25519", madeUpKey, isPrivateKey},
		{"tls/server.pem", "-----BEGIN CERTIFICATE-----\n" + madeUpKey, isPrivateKey},
		{"config/master.key", "0a1b", isPrivateKey},
		{"client.p12", "\x30\x00", isPrivateKey},
		{"ca.pem", "-----BEGIN CERTIFICATE-----", stays},
		{"jwt.key", "-----BEGIN PUBLIC KEY-----", stays},
		{"server", "\x7fELF\x00" + madeUpKey, stays},
		{"keys_test.py", madeUpKey, stays},
		{"node_modules/x/test.pem", madeUpKey, stays},
		{"web/.npmrc", "//registry.example/:_authToken=made-up", isLogin},
		{".npmrc", "_auth = bWFkZTp1cA==", isLogin},
		{".npmrc", "always-auth=true\n//registry.example/:_authToken=${NPM_TOKEN}\n", stays},
		{".npmrc", "registry=https://registry.example/\nlegacy-peer-deps=true", stays},
		{".netrc", "machine a login b password c", isLogin},

		{".git/config", "[remote \"origin\"]\n\turl = https://x-access-token:made-up@git.example/a.git", isGitLogin},
		{".git/modules/lib/config", "\turl = https://0123456789abcdef0123456789@git.example/a.git", isGitLogin},
		{".git/config", "[http]\n\textraheader = X-Own: made-up", isGitLogin},
		{".git/logs/HEAD", "0 1 Me 1 +0000\tclone: from https://me:made-up@git.example/a.git", isGitLogin},
		{".git/logs/HEAD", "0 1 Me 1 +0000\tcommit: Read token=abc from the query", stays},
		{".git/config", "[remote \"origin\"]\n\turl = git@git.example:a.git\n\tpushurl = https://ana@git.example/a.git\n[user]\n\tsigningkey = 0A1B2C3D\n[credential]\n\thelper = store", stays},

		{".env", "PORT=1", isEnvFile},
		{"api/prod.env", "A=b", isEnvFile},
		{".env-staging", "A: b", isEnvFile},
		{".envs/.production/.django", "A=b", isEnvFile},
		{".envrc", "export TOKEN=made-up", isEnvFile},
		{".env", "", stays},
		{".env.production", "\uFEFF# Public.\r\nVITE_URL=https://a.example # ours\r\nexport NEXT_PUBLIC_API_KEY='AIza0123456789abcdefgh'\r\nVITE_TEXT=\"a\nb\"\nLATER=\n", stays},
		{".env", "VITE_URL=a\nSTRIPE_KEY=made-up", isMixedEnv},
		{".env", "VITE_URL=a\n# STRIPE_KEY=made-up", isMixedEnv},
		{".env", "VITE_DB=postgres://app:made-up@db/app", isMixedEnv},
		{".env", "# VITE_URL=a\nSTRIPE_KEY=made-up", isEnvFile},
		{".env.example", "VITE_URL=\nAPI_KEY=changeme", stays},
		{".env.sample", "VITE_URL=a\nTOKEN=ghp_0123456789abcdefgh", isEnvFile},
		{".env.d.ts", "declare const a: string", stays},
	} {
		if got := cmp.Or(judgeName(c.name[strings.LastIndex(c.name, "/")+1:]), judge(c.name, func() []byte { return []byte(c.text) })); got != c.want {
			t.Errorf("%s with %q: got %+v, want %+v", c.name, c.text, got, c.want)
		}
	}
}

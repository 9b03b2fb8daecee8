package sandbox

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// tokenLifetime is what clients are told. Tokens work until the Cloud closes.
const tokenLifetime = time.Hour

// principal is whom a token stands for. It may do anything in its own project.
type principal struct {
	project *Project
	email   string
}

func (p *Project) owner() *principal {
	return &principal{project: p, email: p.Email}
}

// UserCredentials returns an Application Default Credentials file for the
// owner, like the one that `gcloud auth application-default login` writes.
func (p *Project) UserCredentials() []byte {
	return encode(map[string]string{
		"type":          "authorized_user",
		"client_id":     "sandbox.apps.googleusercontent.com",
		"client_secret": "sandbox",
		"refresh_token": p.refreshToken,
	})
}

// issueToken needs the lock.
func (c *Cloud) issueToken(to *principal) string {
	token := "ya29." + randomHex(32)
	c.tokens[token] = to
	return token
}

// tokenHolder returns nil for a token that is not valid. It needs the lock.
func (c *Cloud) tokenHolder(token string) *principal {
	if holder := c.tokens[token]; holder != nil {
		return holder
	}
	// Given a key, Google's libraries skip the exchange and send a signed JWT.
	return c.signer(token)
}

func bearerToken(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return token
}

// identify returns who is calling, or nil.
func (c *Cloud) identify(request *call) *principal {
	c.mu.Lock()
	defer c.mu.Unlock()
	if request.host != oauthHost {
		return c.tokenHolder(bearerToken(request.Request))
	}
	form, _ := url.ParseQuery(string(request.body)) // a broken form identifies nobody
	switch form.Get("grant_type") {
	case "refresh_token":
		for _, p := range c.projects {
			if p.refreshToken == form.Get("refresh_token") {
				return p.owner()
			}
		}
	case "urn:ietf:params:oauth:grant-type:jwt-bearer":
		return c.signer(form.Get("assertion"))
	case "":
		if request.URL.Path == "/tokeninfo" {
			return c.tokens[cmp.Or(request.query.Get("access_token"), form.Get("access_token"), bearerToken(request.Request))]
		}
	}
	return nil
}

func (c *call) unauthenticated() error {
	const expected = " Expected OAuth 2 access token, login cookie or other valid authentication credential. " +
		"See https://developers.google.com/identity/sign-in/web/devconsole-project."
	switch {
	case c.host == oauthHost && c.URL.Path == "/token":
		return invalid("Bad Request").withReason("invalid_grant")
	case c.host == oauthHost:
		return invalid("Invalid Value").withReason("invalid_token")
	case c.host == storageHost:
		return failure(http.StatusUnauthorized, "Invalid Credentials")
	case bearerToken(c.Request) == "":
		return failure(http.StatusUnauthorized, "Request is missing required authentication credential."+expected)
	default:
		return failure(http.StatusUnauthorized, "Request had invalid authentication credentials."+expected)
	}
}

func oauthRoutes() []route {
	return []route{
		on("POST /token", grantToken),
		on("(?:GET|POST) /tokeninfo", getUserInfo),
	}
}

func userInfoRoutes(path string) []route {
	return []route{on("(?:GET|POST) "+path, getUserInfo)}
}

func grantToken(c *call) (any, error) {
	c.changesNothing()
	return struct {
		AccessToken string `json:"access_token"`
		ExpiresIn   int    `json:"expires_in"`
		TokenType   string `json:"token_type"`
	}{c.cloud.issueToken(&principal{c.project, c.email}), int(tokenLifetime.Seconds()), "Bearer"}, nil
}

func getUserInfo(c *call) (any, error) {
	c.changesNothing()
	return struct {
		Email string `json:"email"`
	}{c.email}, nil
}

func writeOAuthError(w http.ResponseWriter, e *apiError) {
	fallback := "internal_failure"
	if e.status < http.StatusInternalServerError {
		fallback = "invalid_grant"
	}
	writeJSON(w, e.status, map[string]string{"error": cmp.Or(e.reason, fallback), "error_description": e.message})
}

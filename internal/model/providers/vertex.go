package providers

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"sync"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"justin/internal/model"
	"justin/internal/model/wire"
)

const cloudScope = "https://www.googleapis.com/auth/cloud-platform"

// vertexAccount signs in to Vertex AI. Google's default credentials are looked
// for on first use, and again until they are found.
type vertexAccount struct {
	catalog *Catalog

	mu      sync.Mutex
	baseURL string // the owner's, or else the project's once signed in
	tokens  oauth2.TokenSource
}

// authorize gives an endpoint its address and a token that has not expired.
func (v *vertexAccount) authorize(endpoint *wire.Endpoint) error {
	if err := v.signIn(); err != nil {
		return &model.Error{Status: http.StatusUnauthorized, Detail: err.Error()}
	}
	token, err := v.tokens.Token()
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refusal.Response.StatusCode < http.StatusInternalServerError {
		return &model.Error{Status: http.StatusUnauthorized, Code: refusal.ErrorCode}
	} else if err != nil {
		return err
	}
	endpoint.BaseURL, endpoint.Key = v.baseURL, token.AccessToken
	return nil
}

func (v *vertexAccount) signIn() error {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.tokens != nil {
		return nil
	}
	credentials, err := v.credentials()
	if err != nil {
		return err
	}
	project := cmp.Or(v.catalog.lookup("GOOGLE_CLOUD_PROJECT"), credentials.ProjectID)
	if v.baseURL == "" && project == "" {
		return errors.New("the credentials name no project")
	}
	v.baseURL = cmp.Or(v.baseURL, vertexURL(project, cmp.Or(v.catalog.lookup("GOOGLE_CLOUD_LOCATION"), "global")))
	v.tokens = credentials.TokenSource
	return nil
}

func (v *vertexAccount) credentials() (*google.Credentials, error) {
	// The token source keeps this context, and takes none for each refresh.
	client := *v.catalog.settings.Client
	client.Timeout = 8 * time.Second
	ctx := context.WithValue(context.Background(), oauth2.HTTPClient, &client)
	path := v.catalog.lookup("GOOGLE_APPLICATION_CREDENTIALS") // which may be only in .env
	if path == "" {
		return google.FindDefaultCredentials(ctx, cloudScope)
	}
	file, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var header struct{ Type google.CredentialsType }
	if err := json.Unmarshal(file, &header); err != nil {
		return nil, err
	}
	return google.CredentialsFromJSONWithType(ctx, file, header.Type, cloudScope)
}

func vertexURL(project, location string) string {
	location = url.PathEscape(location)
	host := location + "-aiplatform.googleapis.com"
	switch location {
	case "global":
		host = "aiplatform.googleapis.com"
	case "us", "eu": // the multi-regions
		host = "aiplatform." + location + ".rep.googleapis.com"
	}
	return fmt.Sprintf("https://%s/v1/projects/%s/locations/%s/endpoints/openapi", host, url.PathEscape(project), location)
}

// One process, so that the tests share their servers and their browsers.
import "./story";
import "./truth";
import "./friction";
import "./equipment";
import "./imported";
import "./jobs";
import "./rails";
import "./live";
